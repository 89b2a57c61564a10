"""What the readers of compilers and linters share."""

import re
from collections.abc import Sequence
from dataclasses import replace

from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.readers.excerpts import one_line
from loopdeck.core.verify.report import Finding, Output, Report

# Compilers name a closure or a first declaration by its place, which moves with every edit.
_POSITION = re.compile(r"(?<=\w):\d+:\d+(?:: \d+:\d+)?")


def diagnosed(output: Output, findings: Sequence[Finding], *, complete: bool) -> Report | None:
    """The report of a tool that runs no tests, with each message cut to one stable line."""
    if not findings or output.status == 0:
        return None
    stable = (
        replace(found, message=_POSITION.sub("", one_line(found.message))) for found in findings
    )
    # In the tests gate, such errors come in place of the tests.
    return Report(tuple(stable), complete=complete and output.gate is not Gate.TESTS)
