import pytest

from loopdeck.core.verify.readers.dispatch import read_report
from loopdeck.core.verify.report import Counts, Outcome
from support.outputs import load_output, run_for_real, write_files


@pytest.mark.parametrize("case", ["verbose", "quiet", "python-3.9", "python-3.13"])
def test_every_version_gives_the_same_failures(case, tmp_path):
    report = read_report(load_output(f"unittest/{case}", tmp_path))
    assert {f.name: (f.path, f.line, f.message) for f in report.findings} == {
        "test_raises_in_source": ("shop/cart.py", 2, "ZeroDivisionError: division by zero"),
        "test_assert": ("tests/test_cart.py", 12, "AssertionError: Lists differ: [1.5] != [2]"),
        "test_many": ("tests/test_cart.py", 20, "AssertionError: 1 not less than 1"),
        "test_unexpected": ("", None, "passed, but is marked as an expected failure"),
    }
    assert (report.counts, report.complete) == (Counts(1, 4, 2), True)
    others = {test: outcome for test, outcome in report.tests.items() if outcome != Outcome.FAILED}
    assert report.names_all_tests == bool(others) == (case != "quiet")
    assert case == "quiet" or others == {
        "tests.test_cart.Cart.test_passes": Outcome.PASSED,
        "tests.test_cart.Cart.test_skipped": Outcome.SKIPPED,
        "tests.test_cart.Cart.test_expected": Outcome.SKIPPED,
    }


@pytest.mark.parametrize(
    ("case", "places"),
    [
        ("imports", [("shop/cart.py", 4), ("tests/test_import.py", 2)]),
        ("set-up-class", [("test_db.py", 7)]),
    ],
)
def test_a_failure_before_the_tests_is_no_test(case, places, tmp_path):
    report = read_report(load_output(f"unittest/{case}", tmp_path))
    assert [(f.path, f.line) for f in report.findings] == places
    assert (list(report.tests.values()), report.complete) == ([Outcome.PASSED], False)


def test_no_tests_is_a_count_of_zero(tmp_path):
    report = read_report(load_output("unittest/no-tests", tmp_path))
    assert (report.counts, report.findings) == (Counts(), ())


@pytest.mark.parametrize(("option", "complete"), [("", True), ("-f", False)])
def test_a_real_run(option, complete, tmp_path):
    test = """\
import unittest
class A(unittest.TestCase):
    def test_a(self):
        print("no newline", end="", flush=True)
        self.skipTest("later")
    def test_b(self):
        self.fail("no")
"""
    write_files(tmp_path, {"test_a.py": test})
    report = read_report(run_for_real(f"python -m unittest -v {option}", tmp_path, tmp_path / "s"))
    assert report.tests == {"test_a.A.test_a": Outcome.SKIPPED, "test_a.A.test_b": Outcome.FAILED}
    assert [(f.path, f.line) for f in report.findings] == [("test_a.py", 7)]
    assert report.complete == complete


@pytest.mark.parametrize("case", ["listing", "quiet"])
def test_compileall(case, tmp_path):
    report = read_report(load_output(f"compileall/{case}", tmp_path))
    assert [(f.path, f.line, f.message) for f in report.findings] == [
        ("shop/cart.py", 4, "SyntaxError: '(' was never closed"),
        ("shop/tax.py", 3, "IndentationError: unexpected indent"),
    ]
