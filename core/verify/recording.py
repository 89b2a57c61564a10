"""Writing what a run found into the loop and its evidence."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from pathlib import Path

from loopdeck.core.live import edit_gate
from loopdeck.core.live.state import LIVE, Changing
from loopdeck.core.loop.location import Location
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.records import Issue, VerificationResult
from loopdeck.core.project import Project
from loopdeck.core.store import files
from loopdeck.core.store.journal import GATES
from loopdeck.core.store.store import Store
from loopdeck.core.text import duration, some
from loopdeck.core.tree.content import Checkout
from loopdeck.core.verify.evidence import Evidence, TestHistory
from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.judging import Result
from loopdeck.core.verify.outcomes import Progress, follow_tests
from loopdeck.core.verify.report import Finding
from loopdeck.core.verify.runs import Run
from loopdeck.core.verify.survey import keep_checkout
from loopdeck.core.verify.tracking import Tracker

Results = Mapping[int, Result]  # by position in the run


def record_tests(store: Store, run: Run, results: Results) -> tuple[Run, Progress]:
    """This comes first and needs no state file, so a broken one cannot hide a vanished test."""
    ran = {n: result for n, result in results.items() if run.checks[n].gate is Gate.TESTS}
    if not (run.loop and ran and run.state == "finished"):
        return run, Progress(TestHistory())
    evidence, reports = Evidence(store.project, run.loop), [r.report for r in ran.values()]
    with files.store_lock(store.project):
        whole = all(report.complete for report in reports)
        progress = follow_tests(evidence.tests(), reports, run.content, whole=whole)
        evidence.save(tests=progress.history)
    checks = list(run.checks)
    for id, name in progress.flaky.items():
        n = next((n for n, result in ran.items() if id in result.report.tests), min(ran))
        checks[n] = checks[n].model_copy(update={"flaky": (*checks[n].flaky, name)})
    return run.model_copy(update={"checks": tuple(checks)}), progress


def record_run(
    store: Store, run: Run, results: Results, tests: Progress, checkout: Checkout | None
) -> bool:
    """Returns whether all that failed has been deferred or dismissed by the operator."""
    if not run.loop:
        return False
    with store.edit(GATES) as draft:
        if draft.loop.id != run.loop:
            return False
        text = f"run {run.number} {run.outcome()} ({duration(run.seconds or 0)})"
        if run.state != "finished":
            draft.tell("verify", text)
            return False
        evidence = Evidence(store.project, run.loop)
        tracked = evidence.issues()
        tracker = Tracker(draft.loop, tracked, _source_reader(store.project.root))
        for gate in Gate:
            if ran := [r for n, r in sorted(results.items()) if run.checks[n].gate is gate]:
                findings = [finding for result in ran for finding in result.report.findings]
                whole = all(result.passed or result.report.complete for result in ran)
                tracker.take(gate, findings, tests, whole=whole)
        evidence.save(issues=tracked)
        _record_verification(draft.loop, run, tracker.tally.failing)
        keep_checkout(draft.loop, checkout)
        draft.tell("verify", f"{text}; issues: {tracker.tally}" if str(tracker.tally) else text)
        if tests.flaky:
            draft.tell("flaky", f"flaky: {some(list(tests.flaky.values()))}")
    failing = tracker.tally.failing
    return bool(failing) and not any(issue.is_open() for issue in failing)


def tell_edit_gate(project: Project, run: Run, edits_before: int, *, excused: bool) -> None:
    """`edits_before` is the gate's total as the run began."""
    if run.state == "finished" and (project.store / LIVE).exists():
        with Changing(project.store) as live:
            outcome = edit_gate.GREEN if run.green or excused else edit_gate.RED
            meanwhile = max(live.gate.total - edits_before, 0)
            live.gate = edit_gate.verified(live.gate, outcome, meanwhile)
            live.verified_at = run.started


def _record_verification(loop: AutonomousLoop, run: Run, failing: list[Issue]) -> None:
    passed = {gate: run.passed(gate) for gate in Gate}
    if run.only:
        # One gate alone can refute the last verification, but never make one.
        if run.green or loop.last_verification is None:
            return
        passed = loop.last_verification.outcomes() | {run.only: False}
    fields = {f"{gate}_passed": outcome for gate, outcome in passed.items()}
    loop.record_verification(VerificationResult.model_validate({**fields, "issues": failing}))


def _source_reader(root: Path) -> Callable[[Finding], str]:
    @lru_cache(maxsize=8)
    def lines(path: str) -> list[str]:
        return Location(path).lines(root)

    def source_of(finding: Finding) -> str:
        if finding.test or not finding.line:
            return ""
        return "".join(lines(finding.path)[finding.line - 1 : finding.line]).strip()[:80]

    return source_of
