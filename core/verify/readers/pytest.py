"""pytest: its JUnit XML, or else what it printed. A test's id is its node id from the root."""

import os
import re
from dataclasses import replace
from pathlib import Path

from loopdeck.core.verify.readers import pytest_log, tracebacks
from loopdeck.core.verify.readers.command import steps
from loopdeck.core.verify.readers.excerpts import steady, tail
from loopdeck.core.verify.readers.junit_xml import Case, read_cases
from loopdeck.core.verify.readers.lookup import Lookup
from loopdeck.core.verify.readers.pytest_launch import is_pytest
from loopdeck.core.verify.readers.pytest_log import OUTCOMES, Session
from loopdeck.core.verify.readers.tally import by_id, counted, merged
from loopdeck.core.verify.report import Finding, Outcome, Output, Report

_BAD_CONFTEST = "ImportError while loading conftest '"
_REPORT = re.compile(r"^-+ generated xml file: ([^\0\n]{1,2000}) -+$", re.MULTILINE)
_BARE_ASSERT = re.compile(r"\A *AssertionError: (?=assert )")  # pytest drops it only at times
_WORKER = re.compile(r"\A\[gw\d+\] \w+ -- Python .*\n")
_MARKED = re.compile(r"(?:^E(?: .*)?$\n?)++", re.MULTILINE)
_UNINDENTED_MARK = re.compile(r"^E {1,3}(\S.*)", re.MULTILINE)


def read(output: Output) -> Report | None:
    lookup = Lookup(output)
    sessions = _own_sessions(output)
    if not sessions and _BAD_CONFTEST in output.text:
        details = output.text[output.text.index(_BAD_CONFTEST) :]
        return Report((_finding("", details, "", lookup),), complete=False)
    # `-qq` prints no totals, so its log has no sessions.
    texts = [run.text for run in sessions] or [output.text]
    # Sessions behind one `make` write the same file, which then holds only the last of them.
    writers = {file: index for index, text in enumerate(texts) if (file := _report_named(text))}
    # Without a session to its end, the shared file can only be from a test's own pytest.
    ours = sorted(output.scratch.glob("pytest*.xml" if sessions else "pytest-*.xml"))
    files = dict.fromkeys([*writers, *map(os.path.realpath, ours)])
    reports, unread = [], dict(enumerate(sessions))
    for file in files:
        if (cases := read_cases(Path(file))) is not None:
            reports.append(_from_xml(cases, lookup))
            if file in writers:
                unread.pop(writers[file], None)
            elif unread and not writers:  # `--no-summary` hides the file's name
                unread.popitem()
    # Any other session in the log of a plain pytest is one that a test printed, under `-s`.
    is_plain = all(map(is_pytest, steps(output.command)))
    if not (reports and is_plain):
        reports += [_from_terminal(run, lookup) for run in unread.values()]
    if not reports:
        return None
    report = merged(reports)
    return replace(report, complete=report.complete and not pytest_log.gave_up(output.text))


def _report_named(text: str) -> str:
    names = _REPORT.findall(text) if "generated xml file" in text else []
    return os.path.realpath(names[-1]) if names else ""


def _own_sessions(output: Output) -> list[Session]:
    sessions = pytest_log.sessions(output.text)
    if output.status != 0:
        return sessions
    # A session that failed on the way to a green end was retried, or was started by a test.
    return [run for run in sessions[:-1] if not run.counts.failed] + sessions[-1:]


def _from_xml(cases: list[Case], lookup: Lookup) -> Report:
    results, findings, uncollected = [], [], []
    for case in cases:
        if not case.name:  # the test that was running at an interrupt
            continue
        is_test = bool(case.classname) and (case.classname, case.name) != ("pytest", "internal")
        test = _node_id(case, lookup) if is_test else ""
        if test:
            results.append((test, case.outcome))
        else:
            uncollected.append(case.outcome)
        if case.outcome is Outcome.FAILED:
            finding = _finding(test, case.details, case.message, lookup)
            if not finding.path and (path := lookup.own(case.file)):
                line = None if case.line is None else case.line + 1  # pytest counts from 0
                finding = replace(finding, path=path, line=line)
            findings.append(finding)
    tests = by_id(results)
    counts = counted([*tests.values(), *uncollected])
    return Report(tuple(findings), counts, tests, True, Outcome.FAILED not in uncollected)


def _node_id(case: Case, lookup: Lookup) -> str:
    """The XML has `tests.test_cart.TestCart` for `tests/test_cart.py::TestCart`."""
    module = case.file.removesuffix(".py").replace("/", ".")
    parts = case.classname.split(".")
    # `file` is absent from the default family, and for an inherited test it is the base class's.
    if f"{case.classname}.".startswith(f"{module}."):
        return "::".join([lookup.path(case.file), *parts[module.count(".") + 1 :], case.name])
    for size in range(len(parts), 0, -1):
        if path := lookup.own("/".join(parts[:size]) + ".py"):
            return "::".join([path, *parts[size:], case.name])
    return f"{case.classname}::{case.name}"


def _from_terminal(session: Session, lookup: Lookup) -> Report:
    bodies = session.tracebacks()
    results, reasons = {}, {}
    for node, word, reason in session.results():
        path, _, name = node.partition("::")
        test = f"{lookup.path(path)}::{name}" if name else ""
        if test:
            results[test, word] = OUTCOMES[word]
        if OUTCOMES[word] is Outcome.FAILED:
            reasons[test, path, name] = reason
    findings = []
    for (test, path, name), reason in reasons.items():
        outside, bracket, parameters = name.partition("[")
        # Tests of one name in several files have their tracebacks in the order of the list.
        queue = bodies.get(outside.replace("::", ".") + bracket + parameters or path)
        finding = _finding(test, queue.pop(0) if queue else "", reason, lookup)
        findings.append(replace(finding, path=finding.path or lookup.own(path)))
    tests = by_id((test, outcome) for (test, _), outcome in results.items())
    counts, named = session.counts, counted(results.values())
    lists_failures = bool(reasons) or not counts.failed
    complete = lists_failures and all(finding.test for finding in findings)
    return Report(tuple(findings), counts, tests, named == counts, complete)


def _finding(test: str, details: str, reason: str, lookup: Lookup) -> Finding:
    details = _WORKER.sub("", details.lstrip("\n"))
    path, line = lookup.first(tracebacks.frames(details))
    outside, bracket, parameters = test.partition("[")
    return Finding(
        message=steady(_BARE_ASSERT.sub("", _exception(details) or reason or details)) or "failed",
        path=path,
        line=line,
        evidence=tail(details or reason),
        test=test,
        name=outside.rpartition("::")[2] + bracket + parameters,
    )


def _exception(details: str) -> str:
    """The last exception. pytest marks it with E, after the place if it is a syntax error."""
    if details.rstrip().endswith(": DocTestFailure"):  # it starts with numbered source lines
        return "DocTestFailure: an example gives another result"
    if not (marked := _MARKED.findall(details)):
        return tracebacks.exception(details) if details.startswith("Traceback") else ""
    found = _UNINDENTED_MARK.search(marked[-1]) if marked[-1].startswith("E     File") else None
    return found[1] if found else str(marked[-1][1:])
