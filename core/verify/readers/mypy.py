"""mypy, with or without `--pretty`."""

import re
from dataclasses import replace

from loopdeck.core.verify.readers.excerpts import EVIDENCE_LIMIT, head, steady
from loopdeck.core.verify.readers.lookup import Lookup
from loopdeck.core.verify.readers.sections import sections
from loopdeck.core.verify.report import Finding, Output, Report

_START = re.compile(
    r"^(?P<path>[^\s:][^:\n]{0,500}\.pyi?)(?::(?P<line>\d{1,9})(?::\d+){0,3})?"
    r": (?P<level>error|note):(?= |$)",
    re.MULTILINE,
)
_TOTALS = re.compile(r"^(?:Found \d+ errors? in \d+ files? \(|Success: no issues found)", re.M)
# `--pretty` wraps a message, and then shows the source with a mark under it.
_WRAPPED = re.compile(r"(?P<message>.*(?:\n\S.*){0,30})\n {4}.*\n +\^~*(?:\.\.\.)?$", re.MULTILINE)
_CODE = re.compile(r"\s\[([a-z-]+)\]$")


def read(output: Output) -> Report | None:
    has_totals = bool(_TOTALS.search(output.text))
    if not has_totals and ": error:" not in output.text:
        return None
    lookup = Lookup(output)
    findings: list[Finding] = []
    last_error = None
    for found, rest in sections(_START, output.text):
        wrapped = _WRAPPED.match(rest)
        said = wrapped[0] if wrapped else rest.partition("\n")[0]
        if found["level"] == "error":
            last_error = found
            message = wrapped["message"] if wrapped else said
            findings.append(_finding(found, message, found[0] + said, lookup))
        elif last_error and _belongs(found, said, last_error):
            evidence = findings[-1].evidence
            if len(evidence) < EVIDENCE_LIMIT:
                findings[-1] = replace(findings[-1], evidence=head(f"{evidence}\n{found[0]}{said}"))
    if not findings and not has_totals:
        return None
    return Report(tuple(findings), complete="errors prevented further checking" not in output.text)


def _belongs(note: re.Match[str], said: str, error: re.Match[str]) -> bool:
    return note.group("path", "line") == error.group("path", "line") or "defined here" in said


def _finding(found: re.Match[str], message: str, evidence: str, lookup: Lookup) -> Finding:
    message = " ".join(message.split())
    code = _CODE.search(message)
    return Finding(
        message=steady(message[: code.start()] if code else message),
        path=lookup.path(found["path"]),
        line=int(found["line"]) if found["line"] else None,
        evidence=head(evidence),
        code=code[1] if code else "",
    )
