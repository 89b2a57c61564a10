"""Adding up tests and reports, by their ids."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from loopdeck.core.verify.report import Counts, Finding, Outcome, Report

_BEST_FIRST = (Outcome.PASSED, Outcome.SKIPPED, Outcome.FAILED)


def id_of(path: str, titles: Iterable[str]) -> str:
    """The id of a JavaScript test, from its file if that is known, its suites and its title."""
    return "::".join(filter(None, [path, " > ".join(titles)]))


def counted(outcomes: Iterable[Outcome]) -> Counts:
    seen = Counter(outcomes)
    return Counts(seen[Outcome.PASSED], seen[Outcome.FAILED], seen[Outcome.SKIPPED])


def by_id(results: Iterable[tuple[str, Outcome]]) -> dict[str, Outcome]:
    """Each test's outcome: its worst, if it is reported more than once."""
    tests: dict[str, Outcome] = {}
    for test, outcome in results:
        tests[test] = max(outcome, tests.get(test, outcome), key=_BEST_FIRST.index)
    return tests


def merged(reports: Sequence[Report]) -> Report:
    """One report for several tools, or for several runs of one."""
    counts = [report.counts for report in reports if report.counts]
    total = Counts(
        sum(part.passed for part in counts),
        sum(part.failed for part in counts),
        sum(part.skipped for part in counts),
    )
    findings = (finding for report in reports for finding in report.findings)
    unique: dict[object, Finding] = {}
    for finding in findings:
        unique.setdefault(finding.test or replace(finding, evidence=""), finding)
    return Report(
        findings=tuple(unique.values()),
        counts=total if counts else None,
        tests=by_id(result for report in reports for result in report.tests.items()),
        names_all_tests=bool(counts)
        and all(report.names_all_tests for report in reports if report.counts),
        complete=all(report.complete for report in reports),
    )


class Namesakes:
    """Numbers the second and later tests with one id, so that a pass cannot stand for another."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def unique(self, test: str) -> str:
        self._seen[test] += 1
        return test if self._seen[test] == 1 else f"{test} #{self._seen[test]}"
