"""Replays what the real CLIs printed, with a scripted model, in /home/dev/project."""

import json
import math
import re
import shlex
import time
import tomllib
from datetime import datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopdeck.agents.run.streams import STREAMS, CommandStream
from loopdeck.agents.run.streams.base import Request
from loopdeck.agents.run.streams.events import agent_args
from loopdeck.agents.run.streams.limits import limit_end
from loopdeck.core.drive.state import Usage
from loopdeck.core.project import Project

CAPTURED = Path(__file__).parents[1] / "fixtures" / "streams"
THERE = Project.at(Path("/home/dev/project"))
CHAIN = 'python -c "print(1, (2))" && make a,b > log'


def request(project=THERE, **changes):
    usual = {"edits": True, "gates": ["sh check.sh"], "budget_usd": 5, "arguments": []}
    return Request(project=project, **{"folder": project.root, **usual, **changes})


def captured(agent, name):
    path = CAPTURED / agent / name
    return path.read_text().splitlines() if path.exists() else []


def replay(agent, case, status=0):
    stream = STREAMS[agent](request())
    shown = [s for line in captured(agent, f"{case}.err") for s in stream.read_error(line)]
    shown += [s for line in captured(agent, f"{case}.jsonl") for s in stream.read(line)]
    stream.finish(status)
    return stream, shown


def values(command, option):
    return [command[at + 1] for at, word in enumerate(command) if word == option]


@pytest.mark.parametrize(
    ("agent", "usage"),
    [
        ("claude", Usage(tokens_in=700, tokens_out=100, cost_usd=0.00404)),
        ("codex", Usage(tokens_in=500, tokens_out=100)),
        ("gemini", Usage(tokens_in=500, tokens_out=100)),
    ],
)
def test_a_turn_is_read_and_a_hooks_refusal_is_no_denial(agent, usage):
    stream, shown = replay(agent, "hooked")

    assert shown[0] == "edit app.py"
    assert "$ echo '1 failed'; exit 1" in shown
    assert shown[-1] == stream.answer == "One test fails."
    assert (stream.usage, stream.error, stream.denials, stream.limited) == (usage, "", [], False)


def test_claudes_tokens_are_known_before_its_answer():
    stream = STREAMS["claude"](request())
    for line in captured("claude", "hooked.jsonl")[:-1]:
        stream.read(line)

    assert (stream.usage.tokens_in, stream.answer) == (700, "")


def test_geminis_pieces_are_shown_as_whole_lines():
    stream = STREAMS["gemini"](request())
    pieces = [{"type": "message", "role": "assistant", "content": p} for p in ("On", "e\nT", "wo")]
    shown = [list(stream.read(json.dumps(event))) for event in (*pieces, {"type": "result"})]
    stream.finish(0)

    assert shown == [[], ["One"], [], ["Two"]]
    assert stream.answer == "One\nTwo"


@pytest.mark.parametrize(
    ("agent", "tool", "way"),
    [
        ("claude", "$ python", "--allowedTools 'Bash(python -c *)' --allowedTools 'Bash(uname"),
        ("claude", "edit ../else/o.py", '--agent-args "--add-dir /home/dev/else"'),
        ("codex", "edit /home/dev/else/o.py", '--agent-args "--add-dir /home/dev/else"'),
        ("codex", "$ touch ~/else/x", "--add-dir DIR"),
        ("codex", "$ touch ~/q", 'prefix_rule(pattern=["touch", "~/q"], decision="allow")'),
        ("gemini", "$ python", "--allowed-tools 'run_shell_command(uname -a)'"),
        ("gemini", "edit ../else/o.py", "--include-directories /home/dev/else"),
        ("gemini", "web_fetch", "--allowed-tools web_fetch"),
    ],
)
def test_a_denial_comes_with_the_way_to_allow_it(agent, tool, way):
    stream, shown = replay(agent, "denied")

    (denial,) = (denial for denial in stream.denials if denial.tool.startswith(tool))
    assert way in denial.way_to_allow
    assert f"denied: {denial.tool}" in shown
    assert not stream.error


def test_the_way_to_allow_survives_both_splittings():
    _, arguments = shlex.split(agent_args("--add-dir", '/a "b"/it\'s'))
    assert shlex.split(arguments) == ["--add-dir", '/a "b"/it\'s']


@pytest.mark.parametrize(
    ("agent", "case", "status", "words"),
    [
        ("claude", "login", 1, "Start claude and log in"),
        ("claude", "budget", 0, "maximum budget"),
        ("codex", "login", 1, "codex login"),
        ("gemini", "login", 41, "Start gemini and log in"),
        ("gemini", "untrusted", 55, "trust the folder"),
    ],
)
def test_a_failure_says_what_to_do(agent, case, status, words):
    stream, _ = replay(agent, case, status)

    assert words in stream.error
    assert not stream.limited


@pytest.mark.parametrize(
    ("agent", "case", "delay"),
    [
        ("claude", "retried", 1.016),
        ("codex", "retried", None),
        ("gemini", "retried", 5.403),
        ("gemini", "backoff", None),
    ],
)
def test_a_retry_is_a_limit_until_the_turn_proceeds(agent, case, delay, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1000)
    stream, seen = STREAMS[agent](request()), []
    for read, suffix in ((stream.read_error, "err"), (stream.read, "jsonl")):
        for line in captured(agent, f"{case}.{suffix}"):
            read(line)
            seen.append((stream.limited, stream.limited_until))

    assert (True, delay and 1000 + delay) in seen
    assert seen[-2:] == [(False, None)] * 2
    assert not stream.error


@pytest.mark.parametrize(
    ("agent", "case", "until"),
    [
        ("claude", "limited", None),
        ("claude", "subscription", 1799183596),
        ("codex", "limited", datetime(2027, 1, 5, 21, 7).timestamp()),
        ("gemini", "limited", datetime(2027, 1, 5, 21).timestamp()),
    ],
)
def test_a_turn_ends_on_a_limit(agent, case, until, monkeypatch):
    monkeypatch.setattr(time, "time", datetime(2027, 1, 5, 19).timestamp)
    stream, _ = replay(agent, case, 1)

    assert (stream.limited, stream.limited_until) == (True, until)
    assert stream.error


@pytest.mark.parametrize(
    ("message", "end"),
    [
        ("Retry-After: 12", 12),
        ("Please try again in 1.5s.", 1.5),
        ("retry after 2 minutes", 120),
        ("try again in 1 day 2 hours", 93600),
        ("try again at Feb 2nd, 2027 9:06 AM.", datetime(2027, 2, 2, 9, 7).timestamp()),
        ("try again at 19:99 PM", None),
        ("try again later", None),
    ],
)
def test_the_end_of_a_limit(message, end):
    assert limit_end(message, 0) == end


@pytest.mark.parametrize(
    ("lines", "status", "limited"),
    [
        (["Error: rate limit exceeded, retry after 30 seconds"], 1, True),
        (["HTTP 429", "Retry-After: 30", ""], 1, True),
        (["Error: rate limit exceeded, retry after 30 seconds"], 0, False),
        (["Goal: add rate limiting, with a rate limit per user"], 1, False),
        (["Goal: answer 429 Too Many Requests when the rate limit is exceeded"], 1, False),
        (["FAILED test_api.py::test_rate_limit_exceeded - line 429"], 1, False),
        (["AssertionError: expected status 429"], 1, False),
        (["openai.RateLimitError: Error code: 429. Try again in 30s"], 1, True),
        (["agent: 429 Too Many Requests; retry after 30 seconds"], 1, True),
        (["HTTP 429", "trying again", "working", "crashed"], 1, False),
    ],
)
def test_a_command_is_limited_only_if_it_ends_by_saying_so(lines, status, limited, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1000)
    stream = CommandStream(request())
    for line in lines:
        assert stream.read_error(line) == [line]
    stream.finish(status)

    assert (stream.limited, stream.limited_until) == (limited, 1030 if limited else None)


def test_a_commands_answer_is_the_tail_of_its_output():
    stream = CommandStream(request(arguments=["./agent", "-q"]))
    for line in ("x" * 1_000_000, "", "the end"):
        stream.read(line)
    stream.finish(0)

    assert stream.command() == ["./agent", "-q"]
    assert stream.answer.endswith("x\n\nthe end")
    assert len(stream.answer) <= 20_000


def test_claude_is_granted_the_gates_as_text():
    command = STREAMS["claude"](request(gates=[CHAIN, "ls *"], arguments=["-x"])).command()

    assert json.loads(*values(command, "--settings"))["permissions"]["allow"] == [
        "mcp__loopdeck",
        r'Bash(python -c "print\(1, \(2\)\)" && make a,b > log)',
        r'Bash(python -c "print\(1, \(2\)\)")',
        "Bash(make a,b > log)",
        "Bash(make a,b)",
        r"Bash(ls \*)",
    ]
    assert command[-3:] == ["--max-budget-usd", "5.0000", "-x"]


def test_claude_only_reads_where_it_may_not_edit():
    command = STREAMS["claude"](request(edits=False, budget_usd=math.inf)).command()

    assert "Write" in json.loads(*values(command, "--settings"))["permissions"]["deny"]
    assert command[-2:] == ["--permission-mode", "dontAsk"]


@pytest.mark.parametrize(("edits", "mode"), [(True, "workspace-write"), (False, "read-only")])
def test_codex_keeps_its_sandbox_and_serves_the_root_from_a_worktree(edits, mode):
    command = STREAMS["codex"](request(edits=edits, folder=THERE.root / "apart")).command()

    settings = tomllib.loads("\n".join(values(command, "-c")))
    assert settings["sandbox_mode"] == mode
    assert settings["mcp_servers"]["loopdeck"]["args"] == ["mcp", "-C", str(THERE.root)]


@pytest.fixture
def gemini_home(tmp_path, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(tmp_path / "home"))
    (folder := tmp_path / "home" / ".gemini").mkdir(parents=True)
    return folder


def test_geminis_policy_is_exact_and_adds_to_the_users(project, gemini_home):
    command = STREAMS["gemini"](request(project, gates=[CHAIN], edits=False)).command()

    ours, theirs = (word.removeprefix("--policy=") for word in command[1:3])
    assert theirs == str(gemini_home / "policies")
    rules = tomllib.loads((project.root / ours).read_text())["rule"]
    allowed = "|".join(rule["commandRegex"] for rule in rules if "commandRegex" in rule)
    tried = (CHAIN, "make a,b", "make a,b c", "make")
    assert [bool(re.match(allowed, json.dumps(t)[1:])) for t in tried] == [True, True, False, False]
    assert {rule["decision"] for rule in rules if "write_file" in rule["toolName"]} == {"deny"}


def test_gemini_gets_the_server_in_a_passing_home_unless_it_has_it(project, gemini_home):
    (settings := gemini_home / "settings.json").write_text("{} // mine")
    stream = STREAMS["gemini"](request(project))
    home = Path(stream.environment()["GEMINI_CLI_HOME"])

    assert (home / ".gemini/settings.json").resolve() == settings
    manifest = json.loads((home / ".gemini/extensions/loopdeck/gemini-extension.json").read_text())
    assert manifest["mcpServers"]["loopdeck"]["args"] == ["mcp", "-C", str(project.root)]
    assert not home.is_relative_to(project.root), "a refreshed login would land there"
    del stream
    assert not home.exists()
    assert list(gemini_home.iterdir()) == [settings]

    settings.write_text('{"mcpServers": {"loopdeck": {"command": "loopdeck"}}}')
    assert STREAMS["gemini"](request(project)).environment() == {}


_ODD = st.recursive(
    st.sampled_from([None, True, -1, 10**400, math.nan, "\ud800\0\x1b[2J", "(" * 5000]) | st.text(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


def spoiled(value, odd, random):
    if random.random() < 0.1:
        return odd
    if isinstance(value, dict):
        return {key: spoiled(inner, odd, random) for key, inner in value.items()}
    return [spoiled(inner, odd, random) for inner in value] if isinstance(value, list) else value


@pytest.mark.parametrize("agent", STREAMS)
@given(odd=_ODD, raw=st.text(), random=st.randoms(use_true_random=True))
def test_no_line_raises_or_reaches_the_terminal_raw(agent, odd, raw, random):
    case = random.choice(sorted((CAPTURED / agent).glob("*.jsonl")))
    events = map(json.loads, case.read_text().splitlines())
    lines = [json.dumps(spoiled(event, odd, random)) for event in events]
    stream = STREAMS[agent](request())

    for line in (*lines, raw, "[" * 100_000, "9" * 5000):
        for shown in (*stream.read(line), *stream.read_error(line)):
            assert len(shown) <= 2000
            assert not re.search("[\0-\x1f\ud800-\udfff]", shown)
    stream.finish(1)
    assert stream.usage.tokens_in >= 0
