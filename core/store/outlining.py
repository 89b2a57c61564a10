"""Making the outline of a loop, which stays small however large the loop is."""

from loopdeck.core.live.outline import Outline
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus
from loopdeck.core.text import first_few, shorten

_MOST_LISTED = 8


def outline_of(loop: AutonomousLoop) -> Outline:
    if loop.phase is LoopPhase.DONE:
        return Outline(loop=loop.id)
    tasks = [task for task in loop.tasks if task.status is not TaskStatus.DONE]
    issues = [issue for issue in loop.issues if issue.is_open()]
    entries = (
        *first_few(tasks, _MOST_LISTED, lambda t: f"Task {t.id} ({t.status}): {t.headline}"),
        *first_few(issues, _MOST_LISTED, lambda i: f"Issue #{i.number}: {i.description}"),
    )
    head = f"The loop is in {loop.phase.label}: {shorten(loop.task, 300)}"
    return Outline(loop=loop.id, lines=(head, *(shorten(entry, 200) for entry in entries)))
