"""What an agent is told at the start of a conversation."""

from contextlib import suppress

from loopdeck.core.errors import LoopError
from loopdeck.core.live.edit_gate import Policy
from loopdeck.core.live.wording import PREFIX
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus
from loopdeck.core.project import Project
from loopdeck.core.store.store import Store
from loopdeck.core.text import shorten

_MOST_LISTED = 8


def briefing(project: Project, policy: Policy) -> str:
    lines = [
        f"{PREFIX} An operator follows this session in loopdeck, and sees your to-dos as tasks.",
        "Its MCP tools and the `loopdeck` command show and change tasks, issues and the phase.",
    ]
    if policy.verifier:
        lines.append(
            f"Check your work with `{policy.verifier}` at least every {policy.edit_threshold} "
            "edits, or further edits are refused. Before you call the work done, use the verify "
            "tool: only its run proves Done. Deleting or skipping a test raises an alert."
        )
    with suppress(LoopError):
        if (loop := Store(project).read().loop) and loop.phase is not LoopPhase.DONE:
            lines.append(f"The loop is in {loop.phase.label}: {shorten(loop.task, 300)}")
            tasks = [
                f"Task {task.id} ({task.status}): {task.description}"
                for task in loop.tasks
                if task.status is not TaskStatus.DONE
            ]
            issues = [f"Issue #{i.number}: {i.description}" for i in loop.issues if i.is_open()]
            for group in (tasks, issues):
                lines += [shorten(line, 200) for line in group[:_MOST_LISTED]]
                lines += [f"and {len(group) - _MOST_LISTED:,} more"] * (len(group) > _MOST_LISTED)
    return "\n".join(lines)
