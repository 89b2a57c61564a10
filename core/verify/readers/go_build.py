"""The errors of `go build` and `go vet`, also where `go test` prints them."""

import re

from loopdeck.core.verify.readers.diagnostics import diagnosed
from loopdeck.core.verify.readers.directories import Directories
from loopdeck.core.verify.readers.excerpts import head
from loopdeck.core.verify.report import Finding, Output, Report

# The column tells these from what a program logs, as in `main.go:12: started`.
_ERROR = re.compile(
    r"^(?:vet: )?(?P<path>[^\s:][^:\n]{0,500}\.go):(?P<line>\d+):\d+: (?P<message>.*)(?:\n\t.*)*",
    re.MULTILINE,
)
_GAVE_UP = re.compile(r"^vet: |: (?:too many errors$|syntax error: )", re.MULTILINE)


def read(output: Output) -> Report | None:
    if ".go:" not in output.text:
        return None
    directories = Directories(output)
    findings = [
        Finding(
            error["message"],
            directories.resolve(error["path"], error.start()),
            int(error["line"]),
            head(error[0]),
        )
        for error in _ERROR.finditer(output.text)
        if error["message"] != "too many errors"
    ]
    return diagnosed(output, findings, complete=not _GAVE_UP.search(output.text))
