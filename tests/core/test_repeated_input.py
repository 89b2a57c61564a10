"""Fragments that, repeated, once took a parser minutes or for ever. Each is read in a moment."""

import json
from dataclasses import replace

import pytest

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.guards.links import links
from loopdeck.core.verify.guards.terms import TESTS, Terms
from loopdeck.core.verify.readers.dispatch import read_report
from loopdeck.core.verify.stacks import node
from loopdeck.core.verify.stacks.folder import Folder
from loopdeck.core.verify.stacks.just import read_justfile
from loopdeck.core.verify.stacks.make import read_makefile
from support.outputs import load_output

MANY = 100_000


@pytest.mark.parametrize("case", ["pytest/terminal", "vitest/log", "rustc/short", "node/spec-20"])
@pytest.mark.parametrize("fragment", [" ", "⎯", "9", " ("])
def test_a_very_long_line_hides_no_failure(case, fragment, tmp_path):
    output = load_output(case, tmp_path)
    starts = ("E ", "⎯", "ℹ pass ", "  process didn't exit successfully: ")
    noise = "".join(f"{start}{fragment * MANY}\n" for start in starts)
    found = read_report(replace(output, text=noise + output.text)).findings
    assert [one.location for one in found] == [one.location for one in read_report(output).findings]


@pytest.mark.parametrize(
    "line",
    ["a" + " b=(c)" * 100, "a b=" + "(" * MANY, f"a *{'b' * MANY}:"],
    ids=["parameters", "depth", "name"],
)
def test_a_justfile(line):
    assert read_justfile(f"{line}\ntest a=(f(b)):\n  pytest")[0]["test"].variables == {
        "a": "(f(b))"
    }


@pytest.mark.parametrize(
    ("start", "fragment", "end"),
    [
        ("", "define a\n", ""),
        ("define a", "\n", ""),
        ("a:", " ", "b"),
        ("", "a ", ":" + " b" * 5000),
    ],
    ids=["defines", "blank lines", "gap", "targets"],
)
def test_a_makefile(start, fragment, end):
    rules, _ = read_makefile(f"test:; pytest\n{start}{fragment * MANY}{end}")
    assert rules["test"].lines == [" pytest"]


@pytest.mark.parametrize("fragment", ["/* ", '\\"'])
def test_json_with_something_left_open_is_refused(fragment, tmp_path):
    (tmp_path / "a.json").write_text("{} " + fragment * MANY)
    with pytest.raises(BadInput, match="Fix its syntax"):
        Folder(tmp_path).jsonc("a.json")


def test_an_ini_file(tmp_path):
    (tmp_path / "gap.ini").write_text(f"[a]\nb{' ' * MANY}c = d")
    assert Folder(tmp_path).ini("gap.ini") == {"a": {"b c": "d"}}
    (tmp_path / "odd.ini").write_text("[a]\nb\n  c")
    with pytest.raises(BadInput, match="Fix its syntax"):
        Folder(tmp_path).ini("odd.ini")


@pytest.mark.parametrize("fragment", ["vitest dev ", "no test specified "])
def test_an_npm_script(fragment, tmp_path):
    scripts = {"test": f"echo {fragment * MANY}; mocha"}
    (tmp_path / "package.json").write_text(json.dumps({"scripts": scripts}))
    assert [check.command for check in node.detect(Folder(tmp_path))] == ["npm test"]


def test_a_script_with_many_variables():
    script = "".join(f"v{n}=1; a;" for n in range(10_000))
    assert links(f"{script} SKIP=1; pytest", ".")[-1].conditions == ["SKIP=1"]


def test_long_lists_of_terms():
    items = [f"a{n}" for n in range(20_000)]
    old, new = (
        Terms(some, items, {}, {TESTS: items}, {TESTS: items}) for some in (items, items[1:])
    )
    assert list(old.losses(new)) == ["lost a0"]
