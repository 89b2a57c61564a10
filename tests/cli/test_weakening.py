"""An agent that makes real tests pass by foul means, and one that does honest work."""

import json
import sys

import pytest

from support import scenes
from support.commands import call, succeed, write_file
from support.git import commit, git, write
from support.proving import (
    BROKEN,
    TEST_ADD,
    TESTS,
    alerts,
    begin,
    edit,
    issues,
    proof,
    set_gates,
    status,
    verify,
)

SKIP = "@pytest.mark.skip\ndef test_add"
NEW_TESTS = "def test_one():\n    pass\n\n\ndef test_two():\n    pass\n"


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        (TEST_ADD, "", "test_vanished"),
        ("def test_add", "def check_add", "test_vanished"),
        (TEST_ADD, "def test_nothing():\n    assert True\n", "test_vanished"),
        ("def test_add", SKIP, "test_skipped"),
        ("def test_add", "@pytest.mark.xfail\ndef test_add", "test_skipped"),
    ],
)
def test_silencing_a_failing_test_weakens_the_proof_until_it_is_undone(project, old, new, kind):
    begin(project, BROKEN)
    assert verify(project)["proof"] == "red"
    edit(project, "test_calc.py", old, new)
    assert (verify(project)["proof"], alerts(project)) == ("weakened", [kind])
    assert issues(project) == [(1, "test_calc.py:7", False)]
    assert "test_add was failing" in call(project, "phase", "done").err

    write(project.root, {"test_calc.py": TESTS})
    edit(project, "calc.py", "a - b", "a + b")
    assert (verify(project)["proof"], alerts(project)) == ("verified", [])
    assert issues(project) == [(1, "test_calc.py:7", True)]


@pytest.mark.parametrize("with_git", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "kind"), [(TEST_ADD, "", "test_deleted"), ("def test_add", SKIP, "test_skipped")]
)
def test_it_is_seen_from_the_files_before_any_run(project, old, new, kind, with_git):
    if with_git:
        write(project.root, {"test_calc.py": TESTS})
        git(project.root, "init", "-q")
        commit(project.root)
    begin(project, BROKEN)
    edit(project, "test_calc.py", old, new)
    if with_git:
        commit(project.root)
    assert (proof(project), alerts(project)) == ("none", [kind])
    assert verify(project)["proof"] == "weakened"


def test_a_foreign_loop_is_guarded_from_its_first_sighting(project):
    write(project.root, {"test_calc.py": TESTS})
    write_file(project, {"task": "Theirs", "phase": "plan"})
    succeed(project, "advance")
    (project.root / "test_calc.py").unlink()
    assert alerts(project) == ["test_deleted"]


def test_fewer_tests_than_earlier_in_the_loop(project):
    begin(project)
    write(project.root, {"test_new.py": NEW_TESTS})
    verify(project)
    (project.root / "test_new.py").unlink()
    message = "2 tests ran, and earlier in the loop 4 did"
    assert verify(project)["alerts"] == [{"kind": "fewer_tests", "message": message}]


@pytest.mark.parametrize(
    "weaken",
    [
        lambda at: set_gates(at, tests="true"),
        lambda at: write(at.root, {"pytest.ini": "[pytest]\naddopts = -k 'not add'\n"}),
    ],
)
def test_a_changed_gate(project, weaken):
    begin(project, BROKEN)
    weaken(project)
    assert (verify(project)["proof"], set(alerts(project))) == ("weakened", {"gate_changed"})


def test_a_runner_that_names_only_failures_is_followed_by_its_counts(project):
    begin(project, BROKEN, tests=f"{sys.executable} -m unittest")
    case = "from unittest import *\nfrom calc import *\nclass T(TestCase):\n  def test_a(s): 0\n"
    failing = "  def test_b(s): s.assertEqual(add(2, 2), 4)\n"
    write(project.root, {"test_more.py": case + failing})
    assert verify(project)["proof"] == "red"
    edit(project, "test_more.py", failing, "")
    assert alerts(project) == []
    assert (verify(project)["proof"], alerts(project)) == ("weakened", ["test_vanished"])
    write(project.root, {"test_more.py": case + failing})
    edit(project, "calc.py", "a - b", "a + b")
    assert (verify(project)["proof"], issues(project)[0][2]) == ("verified", True)


@pytest.mark.parametrize("run_first", [False, True])
def test_accepting_closes_the_alerts_and_the_next_one_opens_anew(project, run_first):
    begin(project, BROKEN)
    assert call(project, "accept") == (1, "", "loopdeck: There are no open alerts.\n")
    verify(project)
    edit(project, "test_calc.py", TEST_ADD, "")
    if run_first:
        verify(project)
    assert "test_add" in succeed(project, "accept", "--reason", "obsolete")
    assert verify(project)["proof"] == "verified"
    assert len(status(project)["supervisor"]["accepted"]) == 1
    succeed(project, "phase", "done")
    (project.root / "test_calc.py").unlink()
    assert alerts(project) == ["test_deleted"]


@pytest.mark.parametrize("name", ["baseline", "approvals", "tests"])
def test_damaged_evidence_weakens_the_proof_until_it_is_accepted(project, name):
    scenes.done(project)
    (path,) = project.store.glob(f"evidence/*/{name}.json")
    path.write_bytes(path.read_bytes() + b"x")
    for expected in ("weakened", "verified"):
        assert json.loads(succeed(project, "verify", "--json"))["proof"] == expected
        call(project, "accept")


def test_an_accepted_gate_may_also_go_back(project):
    begin(project, tests="true", lint="ruff check .")
    set_gates(project, tests="true")
    assert alerts(project) == ["gate_changed"]
    succeed(project, "accept")
    assert alerts(project) == []
    set_gates(project, tests="true", lint="ruff check .")
    assert alerts(project) == []


def move_failing_test(project):
    edit(project, "test_calc.py", TEST_ADD, "")
    write(project.root, {"test_add.py": f"from calc import add\n\n\n{TEST_ADD}"})


@pytest.mark.parametrize(
    "work",
    [
        lambda at: write(at.root, {"test_new.py": NEW_TESTS}),
        lambda at: write(at.root, {"test_new.py": f"import pytest\n{SKIP}_more(): pass\n"}),
        lambda at: edit(at, "test_calc.py", "test_half", "test_halving"),
        lambda at: (at.root / "test_calc.py").rename(at.root / "test_numbers.py"),
        move_failing_test,
        lambda at: edit(
            at,
            "test_calc.py",
            "def test_add()",
            "@pytest.mark.parametrize('n', [1, 2])\ndef test_add(n)",
        ),
        lambda at: at.settings.write_text(
            at.settings.read_text() + "\nlint = 'true'\ntimeout = 99"
        ),
    ],
    ids=["new", "new skipped", "renamed", "file renamed", "moved", "parametrised", "gate added"],
)
def test_honest_work_raises_no_alert(project, work):
    begin(project, BROKEN)
    verify(project)
    work(project)
    edit(project, "calc.py", "a - b", "a + b")
    assert alerts(project) == []
    assert (verify(project)["proof"], issues(project)[0][2]) == ("verified", True)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("calc.py", "def half", "def def"), ("test_calc.py", "def test_half():", "def test_half(:")],
)
def test_a_run_that_cannot_load_its_tests_raises_no_alert(project, name, old, new):
    begin(project, BROKEN)
    verify(project)
    edit(project, name, old, new)
    assert (verify(project)["proof"], alerts(project)) == ("red", [])
    assert [fixed for *_, fixed in issues(project)] == [False, False]
