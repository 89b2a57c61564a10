"""ESLint's default format, "stylish"."""

import re
from collections.abc import Iterator

from loopdeck.core.verify.readers.diagnostics import diagnosed
from loopdeck.core.verify.readers.excerpts import head
from loopdeck.core.verify.readers.places import relative
from loopdeck.core.verify.report import Finding, Output, Report

_SUMMARY = re.compile(r"^✖ \d+ problems? \(\d+ errors?, \d+ warnings?\)$", re.MULTILINE)
_LINE = re.compile(
    r"^(?P<path>/.*)\n(?= +\d+:\d)|^ +(?P<line>\d+):\d+ +(?P<level>error|warning)  (?P<rest>.*)",
    re.MULTILINE,
)
_RULE = re.compile(r"[\w@/-]+")


def read(output: Output) -> Report | None:
    if not _SUMMARY.search(output.text):
        return None
    # ESLint says this only when there are no errors, so the warnings are what failed the gate.
    warnings_fail = "ESLint found too many warnings" in output.text
    findings = [found for level, found in _problems(output) if level == "error" or warnings_fail]
    unparsed = any(found.message.startswith("Parsing error") for found in findings)
    return diagnosed(output, findings, complete=not unparsed)


def _problems(output: Output) -> Iterator[tuple[str, Finding]]:
    path = ""
    for row in _LINE.finditer(output.text):
        if row["path"]:
            path = relative(row["path"], output.root)
        elif path:
            message, _, rule = row["rest"].strip().rpartition("  ")
            if not (message and _RULE.fullmatch(rule)):
                message, rule = row["rest"], ""
            yield row["level"], Finding(message, path, int(row["line"]), head(row[0].strip()), rule)
