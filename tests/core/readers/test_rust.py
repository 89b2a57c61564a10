from dataclasses import replace

import pytest

from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.readers.dispatch import read_report
from loopdeck.core.verify.report import Counts
from support.outputs import load_output
from support.reports import outcomes, placed, report_of


def test_binaries_and_doc_tests_are_added_up(tmp_path):
    report = report_of("cargo/no-fail-fast", tmp_path)
    assert report.counts == Counts(passed=3, failed=5, skipped=1)
    assert (
        outcomes(report).items()
        >= {
            "shop::src/lib.rs::tests::one": "passed",
            "shop::src/lib.rs::tests::many": "skipped",
            "shop::src/lib.rs::tests::refuses": "failed",
            "shop::tests/api.rs::one": "passed",
            "shop::doc::src/lib.rs - total": "passed",
            "shop::doc::src/lib.rs - total #2": "failed",
        }.items()
    )
    assert report.complete
    assert report.names_all_tests


@pytest.mark.parametrize("case", ["stops", "quiet"])
def test_each_kind_of_failure_in_a_run_that_stops_at_the_first_binary(case, tmp_path):
    report = report_of(f"cargo/{case}", tmp_path)
    assert placed(report) == [
        ("", 0, 'Error: "bad"'),
        ("src/lib.rs", 9, "index out of bounds: the len is 0 but the index is 0"),
        ("src/lib.rs", 16, "assertion `left == right` failed"),
        ("src/lib.rs", 19, "test did not panic as expected"),
    ]
    assert not report.complete
    assert report.names_all_tests is (case == "stops")


def test_output_that_is_not_captured(tmp_path):
    report = report_of("cargo/nocapture", tmp_path)
    assert [(found.name, found.line) for found in report.findings] == [("empty", 9)]
    assert report.names_all_tests


def test_the_crates_of_a_workspace_stay_apart(tmp_path):
    report = report_of("cargo/workspace", tmp_path)
    assert [(f.test, f.path) for f in report.findings] == [
        ("b::tests/api.rs::works", "b/tests/api.rs")
    ]
    assert outcomes(report)["a::tests/api.rs::works"] == "passed"


def test_an_abort(tmp_path):
    report = report_of("cargo/abort", tmp_path)
    assert ["SIGABRT" in found.message for found in report.findings] == [True]
    assert not report.complete


def test_a_doc_test_that_does_not_compile_is_one_failure(tmp_path):
    [found] = report_of("cargo/doc-test-error", tmp_path).findings
    assert found.test == "shop::doc::src/lib.rs - total"
    assert "cannot find function `missing`" in found.message


def test_no_tests_is_a_count_of_zero(tmp_path):
    assert report_of("cargo/no-tests", tmp_path).counts == Counts()


@pytest.mark.parametrize("case", ["errors", "short"])
def test_compile_errors_without_the_warnings(case, tmp_path):
    report = report_of(f"rustc/{case}", tmp_path, Gate.BUILD)
    assert [(f.path, f.line, f.code) for f in report.findings] == [
        ("src/lib.rs", 2, "E0308"),
        ("src/lib.rs", 4, "E0425"),
    ]
    assert report.findings[0].message == "mismatched types: expected `u32`, found `&str`"
    assert report.complete


def test_denied_lints_are_findings(tmp_path):
    report = report_of("rustc/clippy", tmp_path, Gate.LINT)
    assert [(f.line, f.code) for f in report.findings] == [
        (2, "clippy::needless_return"),
        (5, "clippy::needless_return"),
    ]
    assert report.complete


def test_a_compile_error_hides_the_lints(tmp_path):
    assert not report_of("rustc/errors", tmp_path, Gate.LINT).complete


def test_warnings_are_not_blamed_for_another_tools_failure(tmp_path):
    output = replace(load_output("rustc/warnings", tmp_path, Gate.LINT), status=1)
    assert placed(read_report(output)) == [("", 0, "`cargo clippy` failed")]
    short = "src/lib.rs:2:5: warning: unneeded `return` statement\n"
    for text in (short, "warning: x\n --> src/lib.rs:2:5\n" + "2 | return 3;\n" * 140):
        assert placed(read_report(replace(output, text=text))) == placed(read_report(output))
