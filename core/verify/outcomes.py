"""Following tests across runs: which passed at last, which went missing, which are flaky."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from loopdeck.core.verify.evidence import FailingTest, TestHistory
from loopdeck.core.verify.report import Outcome, Report


@dataclass
class Progress:
    history: TestHistory
    passed: set[str] = field(default_factory=set)  # ids of tests that had been failing
    flaky: dict[str, str] = field(default_factory=dict)  # the names of some of those


def follow_tests(
    history: TestHistory, reports: Sequence[Report], content: int, *, whole: bool
) -> Progress:
    """Take in a run's reports. `whole` says that no test can merely have been left unreached."""
    tests = {id: outcome for report in reports for id, outcome in report.tests.items()}
    counted = [report for report in reports if report.counts]
    ran = sum(report.counts.ran for report in counted if report.counts)
    all_named = all(report.names_all_tests for report in counted)
    newcomers = _by_stem(tests.keys() - set(history.known)) if history.failing else {}

    progress = Progress(replace(history, failing={}))
    for id, test in history.failing.items():
        outcome = tests.get(id)
        if outcome is None and (heirs := newcomers.get(_stem(id))):
            # It was moved, or its parameters changed. If the heir fails, it is followed itself.
            outcome = Outcome.SKIPPED if tests[heirs.pop()] is Outcome.SKIPPED else Outcome.PASSED
        elif outcome is None and whole and not all_named and ran >= test.ran:
            outcome = Outcome.PASSED  # the runner names only failures, and ran no fewer tests
        if outcome is Outcome.PASSED:
            progress.passed.add(id)
            if test.content == content:
                progress.flaky[id] = test.name
        elif outcome is Outcome.SKIPPED:
            progress.history.failing[id] = replace(test, lapse="skipped")
        else:
            progress.history.failing[id] = replace(test, lapse="vanished") if whole else test

    for finding in (finding for report in reports for finding in report.findings):
        if finding.test:
            failing = FailingTest(finding.name or finding.test, finding.path, content, ran)
            progress.history.failing[finding.test] = failing
    if whole:
        progress.history.known = list(tests)
        progress.history.most, progress.history.last = max(history.most, ran), ran
    else:
        progress.history.known = list({*history.known, *tests})
    return progress


def _stem(id: str) -> str:
    """A test's own name, without its file, suite or parameters."""
    return id.partition("[")[0].rpartition("::")[2].rpartition(" > ")[2]


def _by_stem(ids: set[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for id in sorted(ids):
        found.setdefault(_stem(id), []).append(id)
    return found
