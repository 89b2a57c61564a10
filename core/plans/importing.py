"""Bringing a plan into the loop."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from loopdeck.core.drive.state import is_driven
from loopdeck.core.errors import BadInput
from loopdeck.core.loop import edits
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.records import LoopTask
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus
from loopdeck.core.plans import memory
from loopdeck.core.plans.items import Source
from loopdeck.core.plans.merging import Merge, Merger
from loopdeck.core.plans.reading import read_plan
from loopdeck.core.store import codec, files
from loopdeck.core.store.draft import Draft
from loopdeck.core.store.journal import is_agent, require_operator
from loopdeck.core.store.ledger import Notes
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.text import count, first_few, printable, shorten

_MOST_JOURNALLED = 50
_MOST_NOTED = 500  # a draft remembers no more versions than this
_TASK_BYTES = 110  # at least, in the state file, besides its text


@dataclass(frozen=True)
class Outcome:
    file: str
    source: Source
    merge: Merge
    began: bool
    dry_run: bool

    @property
    def tasks(self) -> list[LoopTask]:
        return self.merge.imported

    @property
    def warnings(self) -> list[str]:
        return self.source.warnings

    def counts(self) -> dict[str, int]:
        merge = self.merge
        return {
            "added": merge.added,
            "updated": len(merge.replaced),
            "removed": len(merge.removed),
            "unchanged": len(self.tasks) - merge.added - len(merge.replaced),
        }

    def summary(self) -> str:
        done = sum(task.status is TaskStatus.DONE for task in self.tasks)
        parts = [
            f"{'would import' if self.dry_run else 'imported'} {count(len(self.tasks), 'task')}"
            f" ({done:,} done) from {self.file} ({self.source.format})",
            "into a new loop, in Plan"
            if self.began
            else ", ".join(f"{n:,} {verb}" for verb, n in self.counts().items() if n),
            count(len(self.warnings), "warning") if self.warnings else "",
        ]
        return "; ".join(filter(None, parts))

    def as_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "format": self.source.format,
            "dry_run": self.dry_run,
            "new_loop": self.began,
            **self.counts(),
            "warnings": self.warnings,
            "tasks": [task.model_dump(mode="json") for task in self.tasks],
        }


def import_plan(supervisor: Supervisor, path: Path) -> str:
    """Import, and say what came of it. The warnings themselves are in the journal."""
    return bring_in(supervisor, path).summary()


def bring_in(
    supervisor: Supervisor, path: Path, *, tag: str | None = None, dry_run: bool = False
) -> Outcome:
    project, source = supervisor.project, read_plan(path, tag)
    _require_room(path, source)
    whole = path.resolve()
    name = whole.relative_to(project.root) if whole.is_relative_to(project.root) else whole
    file = printable(os.fspath(name))

    def merged(
        loop: AutonomousLoop, notes: Notes, began: bool
    ) -> tuple[Outcome, list[memory.Imported]]:
        plans = memory.load(project, loop.id)
        plan = memory.recall(plans, source, file, project.root)
        others = [other for other in plans if other is not plan]
        unwanted = {id for id, _ in notes.removed_tasks}
        may_remove = not is_agent(supervisor.who)
        merger = Merger(source, plan, others, project.root, loop.tasks, unwanted, may_remove)
        return Outcome(file, source, merger.merge(), began, dry_run), plans

    if dry_run:
        if _needs_loop(supervisor):
            return merged(AutonomousLoop(task=file), Notes(), True)[0]
        loop, reading = supervisor.store.require()
        return merged(loop, reading.notes, False)[0]

    if is_driven(project):  # or ticking a box would finish a task behind the driver's back
        require_operator(supervisor.who, "import a plan during `loopdeck run`")
    files.prepare_store(project)
    with files.locked(project.store / "imports.lock", patience=60, busy="An import is under way."):
        if began := _needs_loop(supervisor):
            supervisor.init(shorten(printable(source.title), 200).strip() or f"Carry out {file}")
        with supervisor.edit() as draft:
            outcome, plans = merged(draft.loop, draft.notes, began)
            _apply(draft, outcome)
        memory.save(project, draft.loop.id, plans)
    return outcome


def _needs_loop(supervisor: Supervisor) -> bool:
    reading = supervisor.store.read_patiently()
    if reading.fault:
        return reading.missing  # one that is unreadable is reported by whatever comes next
    return reading.loop is None or reading.loop.phase is LoopPhase.DONE


def _require_room(path: Path, source: Source) -> None:
    """Refuse before a loop is started. The state holds each task twice: once in its batch."""
    size = sum(
        _TASK_BYTES + len(item.title) + min(len(item.detail) + len(item.verification), 8000)
        for item in source.items
    )
    if excess := codec.too_large(2 * size):
        raise BadInput(f"Cannot import {path}: as a loop, {excess}. Split it.")


def _apply(draft: Draft, outcome: Outcome) -> None:
    loop, merge = draft.loop, outcome.merge
    for task in merge.replaced[-_MOST_NOTED:]:
        draft.supersede(task)
    # Set aside while tasks are discarded, each of which would go through the whole list.
    credited, draft.notes = draft.notes.operators_tasks, replace(draft.notes, operators_tasks=())
    for task in merge.removed[-_MOST_NOTED:]:
        draft.discard(task)
    removed = {task.id for task in merge.removed}
    draft.credit_operator(id for id in credited if id not in removed)
    draft.credit_operator(task.id for task in merge.imported)
    edits.set_tasks(loop, merge.tasks)
    if not outcome.began:  # edits made in the loop may contradict the plan's new order
        faults = Plan(loop).faults
        for fault, id in {faults[t.id]: t.id for t in outcome.tasks if t.id in faults}.items():
            outcome.source.warn(id, f"{fault}; change it with: loopdeck task edit")
    for warning in first_few(outcome.warnings, _MOST_JOURNALLED, str):
        draft.tell("import", f"{warning} ({outcome.file.rpartition('/')[2]})")
    if outcome.began:
        loop.set_phase(LoopPhase.PLAN)
    # The agent is told of what is journalled as a change to the tasks.
    changed = merge.added or merge.replaced or merge.removed
    draft.tell("task" if changed else "import", outcome.summary())
