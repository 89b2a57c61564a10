"""Reading whatever a check left behind.

A reader is one small module:

    def read(output: Output) -> Report | None       # None: not my output
    def instrument(launch: Launch) -> Launch        # optional: see `instruments.py`

Every reader sees every log, as the command may be `make test` and one log may hold several tools.
So it knows its tool by the output, claims only its own lines, and takes linear time. It reports
errors and not warnings, and `Counts()` for a runner that found no tests. This module does the rest:
it merges the reports, drops what did not fail the gate, and covers a failure that nobody explains.

A new tool is one module, one line in `READERS`, and one fixture (see `tests/support/outputs.py`).
"""

import logging
from collections.abc import Callable, Iterable
from dataclasses import replace

from loopdeck.core.verify.readers import (
    cargo_test,
    cc,
    compileall,
    deno,
    eslint,
    fallback,
    go_build,
    go_test,
    jest,
    junit,
    lines,
    mypy,
    node_spec,
    node_tap,
    pyright,
    pytest,
    pytest_log,
    ruff,
    rustc,
    tsc,
    unittest,
    vitest,
)
from loopdeck.core.verify.readers.command import steps
from loopdeck.core.verify.readers.excerpts import clipped
from loopdeck.core.verify.readers.tally import merged
from loopdeck.core.verify.report import Output, Report

Reader = Callable[[Output], Report | None]

READERS: list[Reader] = [
    cargo_test.read,
    cc.read,
    compileall.read,
    deno.read,
    eslint.read,
    go_build.read,
    go_test.read,
    jest.read,
    mypy.read,
    node_spec.read,
    node_tap.read,
    pyright.read,
    ruff.read,
    rustc.read,
    tsc.read,
    unittest.read,
    vitest.read,
]


def read_report(output: Output) -> Report:
    """What a check's output says. A check that failed has at least one finding."""
    reports = _understood(output)
    if output.status == 0:
        reports = [run if _has_failed_tests(run) else replace(run, findings=()) for run in reports]
    report = merged(reports)
    if not report.findings and (output.status != 0 or _has_failed_tests(report)):
        return replace(report, findings=(fallback.unexplained(output),), complete=False)
    # A failed link keeps the rest of its chain from running.
    broke_chain = output.status != 0 and len(reports) < len(steps(output.command))
    if broke_chain or output.truncated or output.status is None:
        return replace(report, complete=False)
    return report


def _understood(output: Output) -> list[Report]:
    # This bounds what a pattern can spend on one line, and keeps numbers within reach of `int`.
    output = replace(output, text=clipped(output.text))
    # pytest goes first, as it quotes what failing tests printed and no other reader may see that.
    reports = _reports([pytest.read], output)
    output = replace(output, text=pytest_log.without_captured(output.text))
    reports += _reports(READERS, output)
    # These two know no tool, and would repeat what a tool's own reader has said.
    if not any(report.counts for report in reports):
        reports += _reports([junit.read], output)
    if output.status and not any(report.findings for report in reports):
        reports += _reports([lines.read], output)
    return reports


def _has_failed_tests(report: Report) -> bool:
    counted = report.counts and report.counts.failed
    return bool(counted) or any(finding.test for finding in report.findings)


def _reports(readers: Iterable[Reader], output: Output) -> list[Report]:
    reports = []
    for read in readers:
        try:
            if report := read(output):
                reports.append(report)
        except Exception:
            # Output can be anything, and a reader that trips on it must not cost the run.
            logging.getLogger(__name__).debug("%s gave up", read.__module__, exc_info=True)
            reports.append(Report(complete=False))
    return reports
