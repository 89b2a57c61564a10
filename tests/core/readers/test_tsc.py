import pytest

from loopdeck.core.verify.gates import Gate
from support.reports import report_of


@pytest.mark.parametrize("case", ["plain", "pretty"])
def test_errors_have_a_place_a_code_and_their_explanation(case, tmp_path):
    report = report_of(f"tsc/{case}", tmp_path, Gate.TYPE_CHECK)
    assert [(found.path, found.line, found.code) for found in report.findings] == [
        ("src/(shop)/my page.ts", 1, "TS2304"),
        ("src/cart.ts", 1, "TS2322"),
        ("src/cart.ts", 3, "TS2322"),
    ]
    assert report.findings[0].message == "Cannot find name 'missing'."
    assert "Types of parameters 'x' and 'x' are incompatible" in report.findings[2].evidence
    assert report.complete


def test_a_bad_configuration_means_that_nothing_was_checked(tmp_path):
    report = report_of("tsc/no-inputs", tmp_path, Gate.TYPE_CHECK)
    assert [(found.path, found.code) for found in report.findings] == [("", "TS18003")]
    assert not report.complete


def test_each_package_of_a_workspace_keeps_its_own_errors(tmp_path):
    report = report_of("tsc/workspaces", tmp_path)
    assert [found.path for found in report.findings] == [
        "packages/a/index.ts",
        "packages/b/index.ts",
    ]


def test_errors_in_the_tests_gate_mean_that_tests_were_not_reached(tmp_path):
    assert not report_of("tsc/plain", tmp_path, Gate.TESTS).complete
