import os
import sys
from pathlib import Path

import pytest

from loopdeck.core.verify.readers.dispatch import read_report
from loopdeck.core.verify.readers.instruments import instrument
from loopdeck.core.verify.report import Counts, Outcome
from support.outputs import load_output, run_for_real, write_files

FAILURES = {
    "test_assert": ("tests/test_cart.py", 23, "assert 1.5 == 2"),
    "test_raises_in_source": ("shop/cart.py", 5, "ZeroDivisionError: division by zero"),
    "test_digits[a - b::c.d]": ("tests/test_cart.py", 36, "assert False"),
    "test_identity": ("tests/test_cart.py", 41, "assert <object object at 0x…> is None"),
    "test_setup": ("tests/test_cart.py", 8, "ConnectionError: no database"),
    "test_teardown": ("tests/test_cart.py", 14, "OSError: still open"),
    "test_unknown_fixture": ("tests/test_cart.py", 52, "fixture 'nothing' not found"),
}
ONE_OF_EACH = "def test_good():\n    pass\n\n\ndef test_bad():\n    assert 1 == 2\n"
OUTCOMES = {"test_a.py::test_good": Outcome.PASSED, "test_a.py::test_bad": Outcome.FAILED}
NESTING = """\
import subprocess, sys

def test_nests(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_inner(): assert False")
    print("Ran the inner tests:", flush=True)
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tmp_path).returncode == %d
"""


@pytest.fixture
def run(tmp_path):
    def run(command, files):
        write_files(tmp_path / "project", files)
        environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "PYTEST_DEBUG_TEMPROOT": str(tmp_path),
        }
        return run_for_real(command, tmp_path / "project", tmp_path / "with space", environment)

    return run


@pytest.mark.parametrize("case", ["mixed", "terminal", "verbose", "xdist"])
def test_every_format_gives_the_same_failures(case, tmp_path):
    report = read_report(load_output(f"pytest/{case}", tmp_path))
    found = {f.name: (f.path, f.line, f.message) for f in report.findings}
    assert found.pop("test_raises_in_library")[:2] == ("shop/cart.py", 9)
    assert found.pop("test_strict_xpass")[::2] == ("tests/test_cart.py", "[XPASS(strict)]")
    assert found == FAILURES
    assert "tests/test_cart.py::TestCart::test_identity" in {f.test for f in report.findings}
    assert (report.counts.failed, report.counts.skipped, report.complete) == (9, 2, True)
    assert report.names_all_tests == (case != "terminal")


@pytest.mark.parametrize("case", ["mixed", "verbose", "xdist"])
def test_tests_that_did_not_fail_are_named(case, tmp_path):
    tests = read_report(load_output(f"pytest/{case}", tmp_path)).tests
    assert {t.split("::")[1]: o for t, o in tests.items() if o != Outcome.FAILED} == {
        "test_passes": Outcome.PASSED,
        "test_digits[1]": Outcome.PASSED,
        "test_xpass": Outcome.PASSED,
        "test_skipped": Outcome.SKIPPED,
        "test_xfail": Outcome.SKIPPED,
    }


@pytest.mark.parametrize("case", ["collection", "collection-terminal"])
def test_a_collection_error_points_at_its_cause_once(case, tmp_path):
    report = read_report(load_output(f"pytest/{case}", tmp_path))
    assert [(f.path, f.line, f.message, f.test) for f in report.findings] == [
        ("shop/cart.py", 4, "SyntaxError: '(' was never closed", ""),
        ("tests/test_import.py", 2, "ModuleNotFoundError: No module named 'missing_module'", ""),
    ]
    assert not report.complete


@pytest.mark.parametrize(
    ("case", "place", "counts", "complete"),
    [
        ("conftest", ("conftest.py", 2), None, False),
        ("fail-fast", ("tests/test_cart.py", 23), Counts(1, 1), False),
        ("no-tests", ("", None), Counts(), False),
        ("subtests", ("test_sub.py", 4), Counts(1, 1), True),
    ],
)
def test_other_endings(case, place, counts, complete, tmp_path):
    report = read_report(load_output(f"pytest/{case}", tmp_path))
    assert [(f.path, f.line) for f in report.findings] == [place]
    assert (report.counts, report.complete) == (counts, complete)


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q",
        "python -m pytest -qq -- test_a.py",
        "pytest --no-summary",
        "pytest -p xdist -n 2",
        "sh script.sh",
        "sh swallows.sh",
    ],
)
def test_a_real_run_names_every_test(command, run):
    files = {"script.sh": "pytest -qq", "swallows.sh": "pytest -q || true"}
    output = run(command, {"test_a.py": ONE_OF_EACH, **files})
    report = read_report(output)
    assert (report.tests, report.counts, report.names_all_tests) == (OUTCOMES, Counts(1, 1), True)
    assert [(f.path, f.line, f.message) for f in report.findings] == [
        ("test_a.py", 6, "assert 1 == 2")
    ]
    assert not list(output.root.rglob("*.xml"))


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("pytest -q --junitxml=mine.xml", {}),
        ("pytest -q", {"pytest.ini": "[pytest]\naddopts = --junit-xml mine.xml"}),
        ("sh script.sh", {"script.sh": "pytest -q --junitxml mine.xml"}),
    ],
)
def test_the_projects_own_report_is_left_alone_and_read(command, files, run):
    output = run(command, {"test_a.py": ONE_OF_EACH, **files})
    assert 'file="' not in (output.root / "mine.xml").read_text()
    assert read_report(output).tests == OUTCOMES


@pytest.mark.parametrize("option", ["addopts = -p no:junitxml", "filterwarnings = error"])
def test_asking_for_a_report_does_not_fail_the_gate(option, run):
    test = "def test_a(request):\n    if request.config.pluginmanager.has_plugin('junitxml'):\n"
    test += "        request.getfixturevalue('record_property')"
    output = run("pytest -q", {"pytest.ini": f"[pytest]\n{option}", "test_a.py": test})
    assert (output.status, read_report(output).counts) == (0, Counts(passed=1))


@pytest.mark.parametrize("command", ["pytest -q", "pytest -qs", "sh script.sh"])
@pytest.mark.parametrize(("expected", "outcome"), [(1, Outcome.PASSED), (0, Outcome.FAILED)])
def test_a_pytest_that_a_test_starts_is_not_reported(command, expected, outcome, run):
    report = read_report(run(command, {"test_a.py": NESTING % expected, "script.sh": "pytest -q"}))
    assert report.tests == {"test_a.py::test_nests": outcome}
    assert (report.counts.ran, len(report.findings)) == (1, 1 - expected)


@pytest.mark.parametrize(
    ("script", "seen"),
    [
        ("pytest", "PYTEST_ADDOPTS=-q"),
        ("PYTHONPATH=src:$PYTHONPATH pytest", "PYTEST_ADDOPTS=-q PYTHONPATH=src"),
    ],
)
def test_behind_a_script_tests_see_only_the_users_own_variables(script, seen, run):
    test = "import os\ndef test_a():\n    names = 'LOOPDECK', 'PYTEST_ADDOPTS', 'PYTHONPATH'\n"
    test += "    found = [f'{k}={v}' for k, v in os.environ.items() if k.startswith(names)]\n"
    test += f"    assert sorted(found) == {seen.split()}"
    start = 'unset PYTEST_DISABLE_PLUGIN_AUTOLOAD; PYTEST_ADDOPTS="$PYTEST_ADDOPTS -q"'
    report = read_report(run("sh run.sh", {"test_a.py": test, "run.sh": f"{start}; {script}"}))
    assert report.tests == {"test_a.py::test_a": Outcome.PASSED}


@pytest.mark.parametrize("makefile", ["PYTHONPATH ?= src\ntest:; pytest", "test:; cargo test"])
def test_pythons_path_is_left_alone_if_it_has_a_default_or_no_use(makefile, tmp_path):
    write_files(tmp_path, {"Makefile": makefile})
    assert "PYTHONPATH" not in instrument("make test", {}, tmp_path, tmp_path / "s")[1]


@pytest.mark.parametrize("command", ["pytest -q one && (cd two && pytest -q)", "sh script.sh"])
def test_two_sessions_add_up_and_count_paths_from_the_root(command, run):
    files = {
        "one/pytest.ini": "",
        "one/test_b.py": "def test_b(): pass",
        "two/test_a.py": ONE_OF_EACH,
        "script.sh": "pytest -q one && cd two && pytest",
    }
    report = read_report(run(command, files))
    assert report.counts == Counts(2, 1)
    assert [(f.test, f.path) for f in report.findings] == [
        ("two/test_a.py::test_bad", "two/test_a.py")
    ]
    assert ("one/test_b.py::test_b" in report.tests) == report.names_all_tests


def test_leaving_early_with_a_status_of_zero_is_incomplete(run):
    output = run("pytest -q", {"test_a.py": "import pytest\ndef test_a(): pytest.exit('bye', 0)"})
    assert (output.status, read_report(output).complete) == (0, False)


def test_a_doctests_message_has_no_line_numbers(run):
    output = run("pytest --doctest-modules", {"a.py": '"""\n>>> 1\n2\n"""'})
    assert [(f.path, f.line, f.message) for f in read_report(output).findings] == [
        ("a.py", 2, "DocTestFailure: an example gives another result")
    ]


def test_an_inherited_test_has_the_id_of_its_own_file(run):
    files = {
        "base.py": "class Base:\n    def test_a(self): pass",
        "test_a.py": "import base\nclass TestOne(base.Base): pass",
    }
    assert list(read_report(run("pytest", files)).tests) == ["test_a.py::TestOne::test_a"]


@pytest.mark.parametrize(
    "command", ["docker run image pytest", "echo pytest", "uv run --with pytest tox"]
)
def test_only_a_command_that_plainly_is_pytest_is_rewritten(command, tmp_path):
    real, environment = instrument(command, {"PYTEST_ADDOPTS": "-x"}, tmp_path, tmp_path / "s")
    assert real == command
    assert environment["PYTEST_ADDOPTS"].endswith("=xunit1 -x")


def test_a_rewritten_command_leaves_the_options_variable_alone(tmp_path):
    real, environment = instrument("A=1 uv run pytest -k pytest 2>&1", {}, tmp_path, tmp_path)
    assert real.startswith("A=1 uv run pytest --junitxml=")
    assert real.endswith("=xunit1 -k pytest 2>&1")
    assert "PYTEST_ADDOPTS" not in environment
