"""What a foreign write changed, in the words of the journal."""

from collections.abc import Iterator

from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.records import Issue, LoopTask
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.text import count

Change = tuple[str, str]  # kind, text

STATUS_VERBS = {
    TaskStatus.PENDING: "reset",
    TaskStatus.RUNNING: "started",
    TaskStatus.FAILED: "failed",
    TaskStatus.DONE: "finished",
}
_MOST_ITEMISED = 8


def describe_changes(before: AutonomousLoop | None, after: AutonomousLoop) -> list[Change]:
    if before is None or before.id != after.id:
        return [("loop", f"began “{after.task}”, now in {after.phase.label}")]
    return [
        *_summarised("task", _task_changes(before.tasks, after.tasks)),
        *_summarised("issue", _issue_changes(before.issues, after.issues)),
        *_loop_changes(before, after),
    ]


def _loop_changes(before: AutonomousLoop, after: AutonomousLoop) -> Iterator[Change]:
    if after.task != before.task:
        yield "loop", f"changed the goal to “{after.task}”"
    if after.last_commit and after.last_commit != before.last_commit:
        yield "commit", f"committed {after.last_commit[:7]}"
    if (claim := after.last_verification) and claim != before.last_verification:
        yield "claim", f"reported that the gates {'passed' if claim.all_passed() else 'failed'}"
    if after.phase is not before.phase:
        yield "phase", f"moved to {after.phase.label}"
    if after.emergency_stopped and not before.emergency_stopped:
        yield "stop", f"stopped: {after.blocker}"
    elif after.blocker != before.blocker:
        yield "blocker", f"is blocked: {after.blocker}" if after.blocker else "is unblocked"


def _task_changes(before: list[LoopTask], after: list[LoopTask]) -> Iterator[tuple[str, str]]:
    earlier = {task.id: task for task in before}
    for task in {task.id: task for task in after}.values():
        old = earlier.pop(task.id, None)
        if old is None:
            yield "added", f"{task.id} {task.headline}"
        elif old.status is not task.status:
            yield STATUS_VERBS[task.status], f"{task.id} {task.headline}"
        elif vars(old) != vars(task):
            yield "edited", f"{task.id} {task.headline}"
    for task in earlier.values():
        yield "removed", f"{task.id} {task.headline}"


def _issue_changes(before: list[Issue], after: list[Issue]) -> Iterator[tuple[str, str]]:
    earlier = {(issue.number, issue.description): issue for issue in before}
    for issue in after:
        old = earlier.pop((issue.number, issue.description), None)
        subject = f"#{issue.number} {issue.description}"
        if old is None:
            yield "reported", subject
        elif old.fixed != issue.fixed:
            yield "fixed" if issue.fixed else "reopened", subject
        elif old.verdict is not issue.verdict and issue.verdict:
            yield "judged", f"#{issue.number} {issue.verdict.label}"
    for issue in earlier.values():
        yield "removed", f"#{issue.number} {issue.description}"


def _summarised(noun: str, changes: Iterator[tuple[str, str]]) -> Iterator[Change]:
    subjects: dict[str, list[str]] = {}
    for verb, subject in changes:
        subjects.setdefault(verb, []).append(subject)
    for verb, group in subjects.items():
        if len(group) > _MOST_ITEMISED:
            yield noun, f"{verb} {count(len(group), noun)}"
        else:
            yield from ((noun, f"{verb} {subject}") for subject in group)
