"""What the tools say to a model: plain text, bounded however large the loop or the log."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from loopdeck.core.live.edit_gate import Policy
from loopdeck.core.live.state import Live
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.records import Issue, LoopTask
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus
from loopdeck.core.project import Project
from loopdeck.core.text import Item, count, first_few, printable, shorten, some
from loopdeck.core.verify.judging import Result
from loopdeck.core.verify.logs import last_lines
from loopdeck.core.verify.proof import Proof, Survey, explain_proof, missing_for_done
from loopdeck.core.verify.runs import CheckState, Run, log_paths

PAGE = 30  # entries of a list
_FEW = 5
_MOST_FAILURES = 15  # of one check
_TAIL_LINES, _TAIL_WIDTH = 20, 200
_WIDTH = 400


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(printable(shorten(line, _WIDTH)) for line in lines)


def page(items: Sequence[Item], line: Callable[[Item], str], offset: int, when_empty: str) -> str:
    lines, end = list(map(line, items[offset : offset + PAGE])), offset + PAGE
    if len(items) > end:
        lines.append(f"and {len(items) - end:,} more, from offset {end}")
    return _lines(lines) or (f"There are only {len(items):,}." if items else when_empty)


def task_line(task: LoopTask) -> str:
    touches = f"; touches {some(task.touches_files, _FEW)}" if task.touches_files else ""
    needs = f"; after {some(task.depends_on, _FEW)}" if task.depends_on else ""
    check = f"; done when: {task.verification}" if task.verification else ""
    return f"{task.id} ({task.status}) {shorten(task.description, 200)}{touches}{needs}{check}"


def issue_line(issue: Issue) -> str:
    where = f"{issue.location} " if issue.location else ""
    why = f" (reason: {issue.verdict_reason})" if issue.verdict_reason else ""
    return f"#{issue.number} ({issue.severity}, {issue.standing()}) {where}{issue.description}{why}"


def status(
    loop: AutonomousLoop, stop: str | None, live: Live, policy: Policy, proof: Proof, survey: Survey
) -> str:
    plan, open_issues = Plan(loop), [issue for issue in loop.issues if issue.is_open()]
    phase = loop.phase.label if loop.started else "not started"
    lines = [
        f"goal: {loop.task}",
        f"phase: {phase}, iteration {loop.iteration}/{loop.max_iterations}",
    ]
    if stop is not None:
        lines.append(f"stopped: {stop}. Only the operator can resume.")
    elif loop.blocker:
        lines.append(f"blocked: {loop.blocker}")
    if live.paused:
        lines.append("paused: start nothing new. Only the operator can resume.")
    if live.sessions and policy.verifier:  # without hooks, no edit is counted
        pending = "; pass a check before you end your turn" * live.gate.pending
        lines.append(
            f"edits: {live.gate.edits}/{policy.edit_threshold} since the last check{pending}"
        )
    lines.append(f"tasks: {plan.done:,}/{len(plan.tasks):,} done")
    for state in (TaskStatus.RUNNING, TaskStatus.FAILED):
        lines += first_few([task for task in plan.tasks if task.status is state], _FEW, task_line)
    if startable := [task.id for task in plan.startable()]:
        lines.append(f"can start: {some(startable, _FEW)}")
    lines += (f"fault: {fault}" for fault in islice(dict.fromkeys(plan.faults.values()), _FEW))
    lines.append(f"issues: {len(open_issues):,} open, {loop.fixed_issue_count():,} fixed")
    open_issues.sort(key=lambda issue: -issue.severity.rank)
    lines += (*first_few(open_issues, _FEW, issue_line), *_proof(proof, survey))
    if missing := missing_for_done(loop, proof, survey):
        lead = "unverified" if loop.phase is LoopPhase.DONE else "Done is out of reach"
        lines.append(f"{lead}: {'; '.join(missing)}")
    return _lines(lines)


def _proof(proof: Proof, survey: Survey) -> Iterator[str]:
    yield f"proof: {proof} ({explain_proof(proof, survey)})"
    yield from first_few(survey.alerts, _FEW, lambda alert: f"alert: {alert.message}")


def run_report(
    project: Project, run: Run, results: Mapping[int, Result], proof: Proof, survey: Survey
) -> str:
    lines = [f"run {run.number}: {run.outcome()}", *_proof(proof, survey)]
    for position, (check, log) in enumerate(zip(run.checks, log_paths(project, run), strict=True)):
        summary = f" ({check.summary})" if check.summary else ""
        lines.append(f"{check.gate} {check.state}{summary}: {check.command}")
        if check.state is CheckState.FAILED:
            findings = results[position].report.findings
            lines += first_few(
                findings, _MOST_FAILURES, lambda f: f"{f.location} {f.headline}".strip()
            )
            lines += _tail(project, log)
    return _lines(lines)


def _tail(project: Project, path: Path) -> Iterator[str]:
    if lines := last_lines(path, _TAIL_LINES):
        yield f"the last {count(len(lines), 'line')} of {os.path.relpath(path, project.root)}:"
        yield from (f"| {shorten(line, _TAIL_WIDTH)}" for line in lines)
