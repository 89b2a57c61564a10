"""Asking tools for machine output, and reading whatever a check left behind.

A reader is one small module:

    def read(output: Output) -> Report | None       # None: not my output
    def instrument(launch: Launch) -> Launch        # optional: ask the tool for machine output

Every reader sees every log, as the command may be `make test` and one log may hold several tools.
So it knows its tool by the output, claims only its own lines, and takes linear time. It reports
errors and not warnings, and `Counts()` for a runner that found no tests. This module does the rest:
it merges the reports, drops what did not fail the gate, and covers a failure that nobody explains.

`instrument` sees every command. It may not change the status, write into the project, displace the
user's own reporter or make the log unfit to read.

A new tool is one module, one line in `READERS`, and one fixture (see `tests/support/outputs.py`).
"""

import logging
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from loopdeck.core.verify.readers import fallback
from loopdeck.core.verify.readers.launch import Launch
from loopdeck.core.verify.readers.tally import merged
from loopdeck.core.verify.report import Output, Report

Reader = Callable[[Output], Report | None]

READERS: list[Reader] = [
]  # fmt: skip
INSTRUMENTS: list[Callable[[Launch], Launch]] = [
]  # fmt: skip


def instrument(
    command: str, environment: Mapping[str, str], root: Path, scratch: Path
) -> tuple[str, dict[str, str]]:
    """The command and environment to really run, so that tools leave reports in `scratch`."""
    launch = Launch(command, environment, root, scratch)
    for hook in INSTRUMENTS:
        launch = hook(launch)
    return launch.command, dict(launch.environment)


def read_report(output: Output) -> Report:
    """What a check's output says. A check that failed has at least one finding."""
    report = merged(_reports(READERS, output))
    if output.status == 0:
        return replace(report, findings=tuple(found for found in report.findings if found.test))
    if not report.findings:
        return replace(report, findings=(fallback.unexplained(output),), complete=False)
    return report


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
