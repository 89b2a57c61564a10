import os
import shlex

import pytest

from loopdeck.themes import theme_names
from support.commands import execute, write_file


@pytest.fixture
def offered(project):
    tasks = [{"id": name, "description": "Two\nlines"} for name in ("T1", "T2", "$(x)", "a b", "*")]
    write_file(project, {"tasks": tasks, "issues": ["Slow", "Wrong"]})

    def ask(line, directory=project.root):
        position = len(shlex.split(line)) + line.endswith(" ")
        asking = {"COMP_WORDS": f"loopdeck {line}", "COMP_CWORD": str(position)}
        result = execute(
            directory, env={**os.environ, **asking, "_LOOPDECK_COMPLETE": "bash_complete"}
        )
        assert (result.status, result.err) == (0, "")
        return [item.removeprefix("plain,") for item in result.out.split()]

    return ask


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("stat", ["status"]),
        ("./pl", ["file,./pl"]),
        (". --read", ["--read-only"]),
        ("mistake ", []),
        ("task done ", ["T1", "T2"]),
        ("task add ", []),
        ("task add T3 Three --depends-on ", ["T1", "T2"]),
        ("issue fixed ", ["1", "2"]),
        ("issue verdict 1 f", ["false_positive"]),
        ("issue add --severity c", ["critical"]),
        ("phase re", ["re_validate"]),
        ("schema se", ["settings"]),
    ],
)
def test_what_comes_next(offered, line, expected):
    assert offered(line) == expected


@pytest.mark.parametrize("before", ["", "demo ", ". "])
def test_themes(offered, before):
    assert offered(f"{before}--theme ") == theme_names()


@pytest.mark.parametrize("line", ["-C project task done ", "task done -C project "])
def test_another_project(offered, project, line):
    assert offered(line, project.root.parent) == ["T1", "T2"]


def test_a_broken_state_offers_nothing(offered, project):
    project.state.write_text("{")
    assert offered("task done ") == []
