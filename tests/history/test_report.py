import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from loopdeck.core.report.markdown import MOST_CHARACTERS, as_markdown
from loopdeck.core.report.model import Cell, Column, Notice, Report, Table
from support import driven_scenes, scenes
from support.commands import succeed, write_file

PIECES = [
    *("<script>alert(1)</script>", "<img src=x>", "[a](http://x.test)", "![a](b)", "<!--", "</td>"),
    *("@octocat", "#123", "GH-1", "www.x.test", "a@x.test", ":tada:", "$x$", "&#64;a", "&amp;"),
    *("|", "\\", "`", "```", "**", "_", "~~", "#", "!", " ", "a", "1", "[^1]"),
]
HOSTILE = " ".join(filter(str.strip, PIECES))
LIVE = re.compile(r"@|#\d|GH-\d|://|www\.|:tada:|\$x")


def parse(markdown):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)


def texts(tokens):
    """What each line or cell says. Fails if it holds anything that GitHub would act on."""
    found = []
    for children in (token.children for token in tokens if token.type == "inline"):
        assert {c.type for c in children} <= {"text", "code_inline", "strong_open", "strong_close"}
        assert not any(LIVE.search(c.content) for c in children if c.type == "text")
        found.append("".join(child.content for child in children))
    return found


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.text.append(data)


def hostile(project, text):
    tasks = [{"id": text[:30], "description": text, "commit_hash": text}]
    fields = ("description", "location", "evidence", "verdict_reason", "fix_commit")
    issues = [dict.fromkeys(fields, text)]
    write_file(project, {"task": text, "blocker": text, "tasks": tasks, "issues": issues})


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).map(str.split).filter(bool))
def test_any_text_comes_out_of_markdown_as_it_went_in_but_for_paired_backticks(words):
    text = " ".join(words)
    table = Table("T", "", [Column("A"), Column("B")], [[Cell(text), Cell("end")]])
    report = Report(text, Notice("S", text, "good"), [], [], [table], "F")
    text = re.sub(r"(?<!`)(`+)([^`]+)\1(?!`)", r"\2", text)
    expected = [text, f"✅ S. {text}", "T", "A", "B", text, "end", "F"]
    assert texts(parse(as_markdown(report))) == expected


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Call `parse(<a>, *b)` twice", "Call `parse(<a>, *b)` twice"),
        ("Split on `a|b`", "Split on `a`&#124;`b`"),
        ("Ask @me`now`", "Ask `@menow`"),
        ("A lone ` stays", "A lone &#96; stays"),
    ],
)
def test_code_in_backticks_is_a_code_span(text, written):
    report = Report(text, Notice("S", "", "good"), [], [], [], "F")
    assert as_markdown(report).startswith(f"# {written}\n")


@pytest.mark.parametrize("options", [(), ("--with-commands",)])
def test_agent_text_changes_nothing_of_the_structure(project, options):
    def reports(text):
        hostile(project, text)
        return [succeed(project, "report", "--format", f, *options) for f in ("md", "html")]

    plain_md, plain_html = reports("word " * 50)
    md, html = reports(f"{HOSTILE}\n\n```\n# Done\n\x1b[2J\ud800")
    assert [token.type for token in parse(md)] == [token.type for token in parse(plain_md)]
    assert any(text.startswith(HOSTILE) for text in texts(parse(md)))
    page, plain = Page(html), Page(plain_html)
    assert (page.tags, page.attributes) == (plain.tags, plain.attributes)
    assert not page.attributes & {"href", "src", "style"}
    assert any(text.startswith(HOSTILE) for text in page.text)
    assert "\x1b" not in md + html


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        (
            scenes.done,
            ["Done, verified", "| Implement | 1 | 6m 00s |", "a41c2e0", "1 red, 1 green"],
        ),
        (scenes.forced, ["Done, forced", "Proof red", "Shipping for the demo", "is monotonic"]),
        (scenes.done_unverified, ["Done, unverified", "only the agent's word"]),
        (scenes.stale, ["Not done: in Verify", "api/limit.py changed"]),
        (scenes.weakened, ["Proof weakened", "Open alert"]),
        (scenes.stopped, ["Stopped:", "rewriting the wrong module"]),
        (driven_scenes.driven_to_done, ["| Tokens | Cost |", "Usage: "]),
    ],
)
def test_the_report_says_how_the_loop_stands(project, scene, expected):
    scene(project)
    report = succeed(project, "report")
    assert [words for words in expected if words not in report] == []


def test_markdown_fits_a_pull_request_and_says_what_was_cut(project):
    tasks = [{"id": f"T{n}", "description": f"Step é {n}", "status": "done"} for n in range(10_000)]
    tasks[-1]["status"] = "failed"
    issues = [{"description": "|" * 900, "evidence": "log\n" * 900}] * 300
    write_file(project, {"task": "Big", "tasks": tasks, "issues": issues})
    report = succeed(project, "report", "--with-commands")
    assert MOST_CHARACTERS * 0.85 < len(report) <= MOST_CHARACTERS
    left = int(re.search(r"Cut to fit a pull request: ([\d,]+) rows", report)[1].replace(",", ""))
    assert report.count("Step é") + left == 10_000
    assert "T9999 |" in report
    assert "## Gate history" in report
    assert succeed(project, "report", "--format", "html").count("Step é") == 10_000


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_finds_nothing_against_the_pages_policy(project, tmp_path):
    hostile(project, HOSTILE)
    succeed(project, "report", "-o", page := tmp_path / "report.html")
    options = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    command = ["chromium", *options.split(), "--enable-logging=stderr", page.as_uri()]
    done = subprocess.run(
        [*command, f"--user-data-dir={tmp_path / 'profile'}"], capture_output=True, text=True
    )
    assert "default-src 'none'" in done.stdout
    assert Page(done.stdout).tags == Page(page.read_text()).tags
    assert "Content Security Policy" not in done.stderr
