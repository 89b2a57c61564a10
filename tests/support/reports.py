"""Short ways to read a fixture and to compare what it says."""

from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.readers.dispatch import read_report
from support.outputs import load_output


def report_of(name, folder, gate=Gate.TESTS):
    return read_report(load_output(name, folder, gate))


def placed(report):
    return sorted((found.path, found.line or 0, found.message) for found in report.findings)


def outcomes(report):
    return {test: outcome.value for test, outcome in report.tests.items()}
