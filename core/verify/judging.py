"""From a command's exit and its output to a check's result."""

from dataclasses import dataclass, replace
from importlib import import_module

from loopdeck.core.text import count, duration
from loopdeck.core.verify.execution import Exit
from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.report import Finding, Output, Report

MOST_FINDINGS = 10_000  # of one check

_CANNOT_RUN = {126: "a program cannot be executed", 127: "a program is missing"}


@dataclass(frozen=True)
class Result:
    passed: bool
    summary: str
    report: Report


def load_readers() -> None:
    """This takes a while, so it is best done once the gates are under way."""
    import_module("loopdeck.core.verify.readers.dispatch")


def judge_check(check: Output, exit: Exit, timeout: float) -> Result:
    from loopdeck.core.verify.readers.dispatch import read_report
    from loopdeck.core.verify.readers.fallback import unexplained

    report = read_report(check)
    counts, findings = report.counts, report.findings
    no_tests = check.gate is Gate.TESTS and counts is not None and not counts.ran
    trouble = ""  # something that no failure in the output accounts for
    if exit.ending == "timeout":
        trouble = f"timed out after {duration(timeout)}"
    elif exit.status in _CANNOT_RUN and not (counts and counts.ran):
        trouble = _CANNOT_RUN[exit.status]
    elif no_tests and findings in ((), (unexplained(check),)):
        trouble = "no tests ran"
    if trouble:
        general = unexplained(check)
        own = replace(general, message=f"{trouble.capitalize()}: {check.command}")
        findings = (*(finding for finding in findings if finding != general), own)
        report = replace(report, complete=trouble == "no tests ran")
    if len(findings) > MOST_FINDINGS:
        notice = f"Only the first {MOST_FINDINGS:,} failures are listed: {check.command}"
        findings = (
            *findings[:MOST_FINDINGS],
            Finding(notice, evidence=unexplained(check).evidence),
        )
        report = replace(report, complete=False)

    passed = exit.status == 0 and not findings and not (counts and counts.failed)
    said = [trouble or _tally(report, exit, passed)]
    if exit.status == 0 and not passed and not trouble:
        said.append("though it exited with 0")
    if exit.strays:
        said.append(f"ended {count(exit.strays, 'leftover process', 'leftover processes')}")
    if exit.dropped:
        said.append("only the log's tail was kept")
    return Result(passed, ", ".join(filter(None, said)), replace(report, findings=findings))


def _tally(report: Report, exit: Exit, passed: bool) -> str:
    counts = vars(report.counts).items() if report.counts else ()
    parts = [f"{number:,} {word}" for word, number in counts if number]
    if problems := sum(bool(finding.path) and not finding.test for finding in report.findings):
        parts.append(count(problems, "error"))
    if not passed and not problems and not (report.counts and report.counts.failed):
        parts.append(f"exit status {exit.status}")
    return ", ".join(parts)
