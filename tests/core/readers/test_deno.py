import pytest

from loopdeck.core.verify.report import Counts
from support.reports import outcomes, placed, report_of


@pytest.mark.parametrize("case", ["failures", "parallel"])
def test_tests_and_their_steps(case, tmp_path):
    report = report_of(f"deno/{case}", tmp_path)
    assert outcomes(report) == {
        "cart_test.ts::one": "passed",
        "cart_test.ts::empty": "failed",
        "cart_test.ts::taxes": "skipped",
        "cart_test.ts::steps": "failed",
        "cart_test.ts::steps > first": "passed",
        "cart_test.ts::steps > second": "failed",
    }
    assert placed(report)[-2:] == [
        ("cart.ts", 2, "Error: no items"),
        ("cart_test.ts", 7, "Error: boom"),
    ]


@pytest.mark.parametrize(
    ("case", "complete"), [("parallel", True), ("failures", False), ("fail-fast", False)]
)
def test_an_uncaught_error_and_fail_fast_are_incomplete(case, complete, tmp_path):
    assert report_of(f"deno/{case}", tmp_path).complete is complete


def test_only_passes_no_other_test(tmp_path):
    assert outcomes(report_of("deno/only", tmp_path)) == {"only_test.ts::chosen": "passed"}


def test_a_type_error(tmp_path):
    [found] = report_of("deno/types", tmp_path).findings
    assert (found.path, found.line, found.code) == ("bad_test.ts", 1, "TS2322")


def test_no_tests_is_a_count_of_zero(tmp_path):
    assert report_of("deno/no-tests", tmp_path).counts == Counts()
