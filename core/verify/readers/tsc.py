"""The TypeScript compiler, with and without `--pretty`."""

import re

from loopdeck.core.verify.readers.diagnostics import diagnosed
from loopdeck.core.verify.readers.directories import Directories
from loopdeck.core.verify.readers.excerpts import head
from loopdeck.core.verify.report import Finding, Output, Report

_ERROR = re.compile(
    r"^(?:(?P<path>\S.{0,500}?)(?:\((?P<line>\d+),\d+\):|:(?P<pretty_line>\d+):\d+ -) )?"
    r"error (?P<code>TS\d+): (?P<message>.*)"
    r"(?:\n  .*)*(?:\n\n\d+ .*\n +~+$)?",
    re.MULTILINE,
)
# After an error in the syntax or in the configuration, tsc checks no types.
_STOPS_EARLY = re.compile(r"TS(?:[15]\d{3}|18003)")


def read(output: Output) -> Report | None:
    if "error TS" not in output.text:
        return None
    directories = Directories(output)
    findings = [
        Finding(
            error["message"],
            directories.resolve(error["path"], error.start()) if error["path"] else "",
            int(error["line"] or error["pretty_line"]) if error["path"] else None,
            head(error[0]),
            error["code"],
        )
        for error in _ERROR.finditer(output.text)
    ]
    stopped = any(_STOPS_EARLY.fullmatch(found.code) for found in findings)
    return diagnosed(output, findings, complete=not stopped)
