"""`verify` and `doctor`: failures as issues, and gates that misbehave."""

import json
import re
import sys

import psutil
import pytest

from support.commands import FileAgent, call, succeed
from support.git import write
from support.proving import BROKEN, begin, edit, issues, set_gates, status, verify

RUFF = f"{sys.executable} -m ruff check --isolated --no-cache --select F401,E711 lib.py"


def test_a_failure_is_the_same_issue_until_fixed_and_then_reopens(project):
    begin(project, BROKEN)
    verify(project)
    (issue,) = status(project)["issues"]
    assert issue["description"].startswith("test_add: assert 0 == 4")
    assert (issue["severity"], issue["verdict"]) == ("important", "confirmed")
    stale_copy = FileAgent(project)

    edit(project, "test_calc.py", "import pytest", "import pytest\n\n")
    edit(project, "calc.py", "a - b", "a - 1")
    verify(project)
    stale_copy.write()
    assert issues(project) == [(1, "test_calc.py:9", False)]
    assert status(project)["issues"][0]["description"].startswith("test_add: assert 1 == 4")

    edit(project, "calc.py", "a - 1", "a + b")
    verify(project)
    assert issues(project) == [(1, "test_calc.py:9", True)]
    edit(project, "calc.py", "a + b", "a + c")
    verify(project)
    assert issues(project) == [(1, "calc.py:2", False)]


def test_alike_failures_keep_their_own_issues_and_verdicts(project):
    begin(project, lint=RUFF)
    write(project.root, {"lib.py": "a = 1\nb = a == None\nc = b == None\n"})
    verify(project)
    succeed(project, "issue", "verdict", 2, "deferred")
    edit(project, "lib.py", "b = a == None\n", "")
    verify(project)
    assert issues(project) == [(1, "lib.py:2", True), (2, "lib.py:2", False)]
    assert status(project)["issues"][1]["verdict"] == "deferred"


def test_an_issue_that_the_agent_marks_fixed_or_deletes_comes_back(project):
    begin(project, lint=RUFF)
    write(project.root, {"lib.py": "import os\nimport re\n"})
    verify(project)
    agent = FileAgent(project, stamps=False)
    agent.write(issues=[{**agent.copy["issues"][1], "number": 7, "fixed": True}])
    verify(project)
    assert issues(project) == [(7, "lib.py:2", False), (8, "lib.py:1", False)]


def test_five_thousand_lint_errors(project):
    begin(project, lint=RUFF)
    write(project.root, {"lib.py": "".join(f"import m{n}\n" for n in range(5000))})
    result = call(project, "verify", "--no-stream")
    assert "5,000 errors" in result.out
    assert len(result.out.splitlines()) < 30
    edit(project, "lib.py", "import m0\n", "")
    verify(project)
    found = issues(project)
    assert (len(found), found[0], found[-1]) == (
        5000,
        (1, "lib.py:1", True),
        (5000, "lib.py:4999", False),
    )


def test_a_test_that_passes_on_the_same_content_is_flaky(project):
    begin(project)
    write(
        project.root,
        {"test_luck.py": "import os\ndef test_luck():\n  assert os.path.exists('../luck')"},
    )
    verify(project)
    (project.root.parent / "luck").touch()
    assert "flaky    test_luck" in succeed(project, "verify")
    assert status(project)["issues"][0]["verdict_reason"].startswith("Flaky")


def test_a_test_that_was_really_fixed_is_not(project):
    begin(project, BROKEN)
    verify(project)
    edit(project, "calc.py", "a - b", "a + b")
    assert verify(project)["run"]["checks"][0]["flaky"] == []


@pytest.mark.parametrize(
    "tests", [None, "import pytest\n@pytest.mark.skip\ndef test_a(): pass"], ids=["none", "skipped"]
)
def test_no_tests_are_never_green(project, tests):
    begin(project)
    write(project.root, {"test_calc.py": tests or ""})
    report = verify(project)
    assert (report["proof"], report["run"]["checks"][0]["summary"]) == ("red", "no tests ran")


def test_a_script_that_swallows_the_status_is_not_believed(project):
    begin(project, BROKEN, tests="sh run.sh")
    write(project.root, {"run.sh": f"{sys.executable} -m pytest -q; exit 0"})
    report = verify(project)
    assert (report["proof"], report["failures"][0]["name"]) == ("red", "test_add")


@pytest.mark.parametrize(
    ("script", "green", "summary"),
    [
        ("sleep 600", False, "timed out after"),
        ("yes | head -c 40000000; exit 3", False, "only the log's tail was kept"),
        ("read answer", False, "exit status 1"),
        ("read answer </dev/tty", False, "gate.sh:2"),
        ("head -c 99999 /dev/urandom; exit 4", False, "exit status 4"),
        ("no-such-program", False, "a program is missing"),
        ("kill -9 $$", False, "exit status 137"),
        ("sleep 600 &", True, "leftover process"),
    ],
)
def test_a_gate_that_misbehaves_gives_a_clear_result(project, script, green, summary):
    begin(project, tests="sh gate.sh", timeout=1 if "sleep 600" in script else 60)
    write(project.root, {"gate.sh": f"sleep 600 & echo $! > ../child\n{script}\n"})
    result = call(project, "verify")
    assert (result.status, summary in result.out) == (0 if green else 1, True)
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f]", result.out)
    assert len(issues(project)) == (0 if green else 1)
    child = int((project.root.parent / "child").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


def test_it_streams_and_works_without_a_loop(project):
    set_gates(project, build="echo compiled", tests="echo passed")
    lines = succeed(project, "verify").splitlines()
    assert lines[:4] == [
        *("build      $ echo compiled", "build      │ compiled"),
        *("tests      $ echo passed", "tests      │ passed"),
    ]
    assert lines[-1].startswith("proof    verified")


def test_doctor_says_what_was_detected_and_why_and_runs_nothing(project):
    write(project.root, {"Makefile": "test:\n\ttouch ran\n"})
    out = succeed(project, "doctor")
    assert "make test\n" in out
    assert "Makefile has a test target; runs " in out
    assert [path.name for path in project.root.iterdir()] == ["Makefile"]


@pytest.mark.parametrize(
    ("settings", "fault"),
    [
        ("", "nothing can be verified"),
        ("[gates]\ntests = 'no-such-program'", "is not in the project's environment"),
        ("[gates]\ntests = 'pytest | tail'", "'|'"),
    ],
)
def test_doctor_finds_faults(project, settings, fault):
    project.settings.write_text(settings)
    result = call(project, "doctor", "--json")
    (found,) = [remark for remark in json.loads(result.out) if remark["level"] == "fault"]
    assert (result.status, fault in found["text"] + found["why"]) == (1, True)
