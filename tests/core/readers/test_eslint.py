from dataclasses import replace

from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.readers.dispatch import read_report
from support.outputs import load_output
from support.reports import placed, report_of


def test_errors_are_findings_and_the_warnings_beside_them_are_not(tmp_path):
    report = report_of("eslint/errors", tmp_path, Gate.LINT)
    assert placed(report) == [
        ("src/a.js", 2, "'missing' is not defined"),
        ("src/b.js", 1, "Parsing error: The keyword 'let' is reserved"),
    ]
    assert [found.code for found in report.findings] == ["no-undef", ""]


def test_warnings_are_findings_when_they_fail_the_gate(tmp_path):
    report = report_of("eslint/max-warnings", tmp_path, Gate.LINT)
    assert [(found.path, found.code) for found in report.findings] == [
        ("src/c.js", "no-unused-vars")
    ]


def test_warnings_are_not_blamed_for_another_tools_failure(tmp_path):
    output = replace(load_output("eslint/warnings", tmp_path, Gate.LINT), status=1)
    assert [found.path for found in read_report(output).findings] == [""]
