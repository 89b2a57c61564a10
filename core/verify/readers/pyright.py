"""pyright, in its text format."""

import re

from loopdeck.core.verify.readers.excerpts import head, steady
from loopdeck.core.verify.readers.lookup import Lookup
from loopdeck.core.verify.report import Finding, Output, Report

# The lines that continue a message are indented with no-break spaces.
_DIAGNOSTIC = re.compile(
    r"^  (?P<path>[^\s:][^:\n]{0,500})(?::(?P<line>\d{1,9}):\d+|:) - (?P<level>error|warning): "
    r"(?P<message>.*)(?:\n(?:  [ \xa0]|\xa0).*)*+",
    re.MULTILINE,
)
_TOTALS = re.compile(r"^\d+ errors?, \d+ warnings?, \d+ (?:information|note)", re.MULTILINE)
_RULE = re.compile(r" \((report\w+)\)$")


def read(output: Output) -> Report | None:
    if not _TOTALS.search(output.text):
        return None
    lookup = Lookup(output)
    return Report(
        tuple(
            _finding(found, lookup)
            for found in _DIAGNOSTIC.finditer(output.text)
            if found["level"] == "error" or "--warnings" in output.command
        )
    )


def _finding(found: re.Match[str], lookup: Lookup) -> Finding:
    rule = _RULE.search(found[0])
    return Finding(
        message=steady(_RULE.sub("", found["message"])),
        path=lookup.path(found["path"]),
        line=int(found["line"]) if found["line"] else None,
        evidence=head(found[0]),
        code=rule[1] if rule else "",
    )
