"""A change under way, and what it must remember so that a stale copy cannot undo it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from itertools import takewhile

from loopdeck.core.clock import timestamp
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.records import Issue, LoopTask
from loopdeck.core.store.journal import Event
from loopdeck.core.store.ledger import Notes

_MOST_REMEMBERED = 500


@dataclass
class Draft:
    """A loop that is being changed. Its tasks and issues are shared: replace, never mutate."""

    loop: AutonomousLoop
    notes: Notes
    who: str
    events: list[Event] = field(default_factory=list)
    unremarkable: bool = False  # there is a change, though none worth a line in the journal

    def tell(self, kind: str, text: str) -> str:
        """Put a line in the journal, and hand it back for the person who asked."""
        self.events.append(Event(timestamp(), self.who, kind, text))
        return text

    def supersede(self, task: LoopTask) -> None:
        """Note a task as it was before an edit."""
        superseded = (*self.notes.superseded_tasks[-_MOST_REMEMBERED:], task.model_dump())
        self.notes = replace(self.notes, superseded_tasks=superseded)

    def discard(self, task: LoopTask) -> None:
        """Note a removed task, under every description that it has had."""
        self.supersede(task)
        versions = self.notes.superseded_tasks
        removed = [(task.id, old["description"]) for old in versions if old["id"] == task.id]
        self.notes = replace(
            self.notes,
            superseded_tasks=tuple(old for old in versions if old["id"] != task.id),
            operators_tasks=tuple(id for id in self.notes.operators_tasks if id != task.id),
            edited={id: paths for id, paths in self.notes.edited.items() if id != task.id},
            removed_tasks=(*self.notes.removed_tasks[-_MOST_REMEMBERED:], *removed),
        )

    def credit_operator(self, ids: Iterable[str]) -> None:
        """Note tasks that the agent may not remove."""
        credited = dict.fromkeys((*self.notes.operators_tasks, *ids))
        self.notes = replace(self.notes, operators_tasks=tuple(credited))

    def overrule(self, issue: Issue) -> None:
        """Note an issue's verdict before it is replaced."""
        earlier = self.notes.overruled_verdicts[-_MOST_REMEMBERED:]
        overruled = (*earlier, (issue.description, issue.verdict))
        self.notes = replace(self.notes, overruled_verdicts=overruled)

    def final_notes(self, before: AutonomousLoop) -> Notes:
        """The notes, with the phase that the change left and the stop that it lifted."""
        notes, after = self.notes, self.loop
        left, entered = (before.phase.value, before.iteration), (after.phase.value, after.iteration)
        if left != entered:
            # After a step back, the phases that lie ahead again are the agent's to enter.
            earlier = notes.own_phases[-_MOST_REMEMBERED:]
            passed = takewhile(lambda phase: phase != entered, (*earlier, left))
            notes = replace(notes, own_phases=tuple(passed))
        if (before.emergency_stopped, before.blocker) != (after.emergency_stopped, after.blocker):
            notes = notes.lifting(before)
        return notes.visiting(after, time.time(), witnessed=True)
