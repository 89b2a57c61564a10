"""ruff: `check` and `format --check`, in the full and the concise format."""

import re

from loopdeck.core.verify.readers.excerpts import head, steady
from loopdeck.core.verify.readers.lookup import Lookup
from loopdeck.core.verify.readers.sections import sections
from loopdeck.core.verify.report import Finding, Output, Report

_RULE = (
    r"(?P<code>[A-Z]{1,6}\d{3,4}(?=:? )|SyntaxError(?=:)|(?!error|warning|note)[a-z-]{4,80}(?=:))"
)
_WHAT = rf"{_RULE}:? (?:\[\*\] )?(?P<message>.*)"
_PLACE = (
    r"(?P<path>[^\s:][^:\n]{0,500}\.(?:pyi?|ipynb|toml|md))"
    r"(?::cell \d+)?:(?P<line>\d{1,9}):\d+"
)
_FULL = re.compile(rf"^{_WHAT}\n *--> {_PLACE}$", re.MULTILINE)
# Older versions start the full format this way too.
_CONCISE = re.compile(rf"^{_PLACE}: {_WHAT}", re.MULTILINE)
_UNPARSED = re.compile(rf"^error: Failed to parse {_PLACE}: (?P<message>.*)", re.MULTILINE)
_UNFORMATTED = re.compile(r"^Would reformat: (.{1,500})$", re.MULTILINE)
_TOTALS = re.compile(
    r"^(?:All checks passed!|Found \d+ errors?(?: \(\d+ fixed, \d+ remaining\))?\."
    r"|\d+ files? (?:would be reformatted|already formatted).*)$",
    re.MULTILINE,
)
_EXCERPT = re.compile(r"(?:\n(?:[ \d]|help: |::: ).*)*+")


def read(output: Output) -> Report | None:
    text, lookup = output.text, Lookup(output)
    has_totals = bool(_TOTALS.search(text))
    # Without ruff's totals, a concise line may be any linter's.
    marks = {_FULL: "--> " in text, _CONCISE: has_totals, _UNPARSED: "Failed to parse" in text}
    findings = [
        _finding(found, rest, lookup)
        for pattern, is_marked in marks.items()
        if is_marked
        for found, rest in sections(pattern, text)
    ]
    findings += (
        Finding("File would be reformatted", lookup.path(found[1]), None, found[0], "unformatted")
        for found in _UNFORMATTED.finditer(text if has_totals else "")
    )
    if not findings and not has_totals:
        return None
    # A file that does not parse hides its other errors.
    parses = all(finding.code not in ("invalid-syntax", "SyntaxError") for finding in findings)
    return Report(() if "--exit-zero" in output.command else tuple(findings), complete=parses)


def _finding(found: re.Match[str], rest: str, lookup: Lookup) -> Finding:
    excerpt = _EXCERPT.match(rest)
    assert excerpt
    return Finding(
        message=steady(found["message"]),
        path=lookup.path(found["path"]),
        line=int(found["line"]),
        evidence=head(found[0] + excerpt[0]),
        code=found.groupdict().get("code", "invalid-syntax"),
    )
