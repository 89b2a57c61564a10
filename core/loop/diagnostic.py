"""The report on a loop that has stopped, or run out of iterations."""

from typing import TYPE_CHECKING

from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.text import printable

if TYPE_CHECKING:
    from loopdeck.core.loop.machine import AutonomousLoop

_MOST_LISTED = 20


def diagnose(loop: "AutonomousLoop") -> str:
    unfinished = [task for task in loop.tasks if task.status is not TaskStatus.DONE]
    lines = [
        f"# Diagnostic: {loop.task}",
        "",
        f"- Phase: {loop.phase.label}, iteration {loop.iteration}/{loop.max_iterations}",
        f"- Emergency stop: {'yes' if loop.emergency_stopped else 'no'}",
        f"- Blocker: {loop.blocker or 'none'}",
        f"- Batches done: {loop.completed_batch_count()}/{loop.total_batch_count()}",
        f"- Tasks done: {len(loop.tasks) - len(unfinished)}/{len(loop.tasks)}",
        f"- Issues fixed: {loop.fixed_issue_count()}/{len(loop.issues)}",
        f"- Last verification: {_verification(loop)}",
        f"- Last commit: {loop.last_commit or 'none'}{'' if loop.git_clean else ', dirty tree'}",
    ]
    tasks = [f"{task.id} ({task.status}): {task.headline}" for task in unfinished]
    issues = [
        f"#{issue.number} ({issue.severity}, {issue.verdict or 'no verdict'}): {issue.description}"
        + (f" at {issue.location}" if issue.location else "")
        for issue in sorted(loop.issues, key=lambda issue: -issue.severity.rank)
        if issue.is_open()
    ]
    for heading, items in (("Open issues", issues), ("Unfinished tasks", tasks)):
        if items:
            lines += ["", f"## {heading}", "", *(f"- {item}" for item in items[:_MOST_LISTED])]
        if len(items) > _MOST_LISTED:
            lines.append(f"- and {len(items) - _MOST_LISTED:,} more")
    return "\n".join(map(printable, lines)) + "\n"


def _verification(loop: "AutonomousLoop") -> str:
    if loop.last_verification is None:
        return "none"
    # A gate that is not set up is recorded as passed, so only failures are named.
    failed = [gate.label for gate, ok in loop.last_verification.outcomes().items() if not ok]
    return f"{', '.join(failed)} failed" if failed else "passed"
