"""Questions about a plan: what waits for what, what collides, and what can start."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count

from loopdeck.core.loop.batching import batches_are_sound, layer
from loopdeck.core.loop.conflicts import Conflict, find_conflicts
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.records import LoopTask
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.text import some


class Plan:
    """An index over a loop that no longer changes. Each part is worked out when first asked for."""

    def __init__(self, loop: AutonomousLoop, edited: Mapping[str, Sequence[str]] = {}) -> None:
        """`edited` has the files that each task was seen to edit without declaring them."""
        self.edited = edited
        self.tasks = loop.tasks
        self.batches = loop.batches
        self._conflicts: dict[int, dict[str, list[Conflict]]] = {}
        self._progress: dict[int, tuple[TaskStatus, int]] = {}

    @cached_property
    def by_id(self) -> dict[str, LoopTask]:
        return {task.id: task for task in reversed(self.tasks)}

    @cached_property
    def done(self) -> int:
        return [task.status for task in self.tasks].count(TaskStatus.DONE)

    @cached_property
    def batches_done(self) -> int:
        return sum(batch.progress() is TaskStatus.DONE for batch in self.batches)

    @cached_property
    def faults(self) -> dict[str, str]:
        """Cycles, unknown dependencies and duplicates, by the id of each task concerned."""
        if batches_are_sound(self.tasks, self.batches):
            return {}
        return {self.tasks[n].id: fault for n, fault in layer(self.tasks).faults.items()}

    @cached_property
    def dependents(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for task in self.tasks:
            for needed in task.depends_on:
                found.setdefault(needed, []).append(task.id)
        return found

    def conflicts(self, batch: int) -> dict[str, list[Conflict]]:
        """The conflicts in the batch at this position, by the id of each task in them."""
        if batch not in self._conflicts:
            self._conflicts[batch] = _by_task(self.conflicts_in(batch))
        return self._conflicts[batch]

    def conflicts_in(self, batch: int) -> list[Conflict]:
        return self._conflicts_among(self.batches[batch].tasks)

    def batch_of(self, task: LoopTask) -> int:
        return self._batch_positions[id(task)]

    @cached_property
    def _batch_positions(self) -> dict[int, int]:
        return {id(task): n for n, batch in enumerate(self.batches) for task in batch.tasks}

    def batch_progress(self, batch: int) -> tuple[TaskStatus, int]:
        """The status of the batch at this position, and how many of its tasks are done."""
        if batch not in self._progress:
            statuses = [task.status for task in self.batches[batch].tasks]
            self._progress[batch] = self.batches[batch].progress(), statuses.count(TaskStatus.DONE)
        return self._progress[batch]

    def unmet(self, task: LoopTask) -> list[str]:
        """The dependencies that are not done."""
        return [
            name
            for name in task.depends_on
            if name not in self.by_id or self.by_id[name].status is not TaskStatus.DONE
        ]

    def obstacle(self, task: LoopTask) -> str | None:
        """Why a pending task cannot start yet."""
        if task.id in self.faults:
            return self.faults[task.id]
        if unmet := self.unmet(task):
            failed = [name for name in unmet if self.by_id[name].status is TaskStatus.FAILED]
            return f"{some(failed)} failed" if failed else f"it waits for {some(unmet)}"
        for conflict in self._live_conflicts.get(task.id, ()):
            for name in conflict.tasks:
                if name != task.id and self.by_id[name].status is TaskStatus.RUNNING:
                    return f"{name} is working on {some(conflict.files)}"
        return None

    def startable(self) -> Iterator[LoopTask]:
        """Pending tasks that could all start now, colliding with no running one nor each other."""
        claimed: set[int] = set()
        for task in sorted(self._live, key=lambda task: task.status is not TaskStatus.RUNNING):
            conflicts = {id(conflict) for conflict in self._live_conflicts.get(task.id, ())}
            if task.status is TaskStatus.RUNNING:
                claimed |= conflicts
            elif claimed.isdisjoint(conflicts):
                claimed |= conflicts
                yield task

    @cached_property
    def _live(self) -> list[LoopTask]:
        """Tasks that run or have nothing to wait for. They may stand in different batches."""
        return [
            task
            for task in self.tasks
            if task.status is TaskStatus.RUNNING
            or (
                task.status is TaskStatus.PENDING
                and task.id not in self.faults
                and not self.unmet(task)
            )
        ]

    @cached_property
    def _live_conflicts(self) -> dict[str, list[Conflict]]:
        return _by_task(self._conflicts_among(self._live))

    def _conflicts_among(self, tasks: Sequence[LoopTask]) -> list[Conflict]:
        return find_conflicts([(task.id, self.files_of(task)) for task in tasks])

    def files_of(self, task: LoopTask) -> Sequence[str]:
        """What a finished task edited can no longer collide with anything."""
        if task.id not in self.edited or task.status is TaskStatus.DONE:
            return task.touches_files
        return [*task.touches_files, *self.edited[task.id]]

    def is_undeclared(self, conflict: Conflict) -> bool:
        return any(
            name in conflict.tasks and not set(paths).isdisjoint(conflict.files)
            for name, paths in self.edited.items()
            if name in self.by_id and self.by_id[name].status is not TaskStatus.DONE
        )

    def suggested_id(self) -> str:
        return next(self.fresh_ids())

    def fresh_ids(self) -> Iterator[str]:
        """The ids after the last task's: `T7` after `T6`, `api-010` after `api-009`."""
        last = self.tasks[-1].id if self.tasks else "T0"
        stem = last.rstrip("0123456789")
        digits = last[len(stem) :]
        if not 0 < len(digits) < 10:
            stem, digits = "T", str(len(self.tasks))
        names = (f"{stem}{number:0{len(digits)}}" for number in count(int(digits) + 1))
        return (name for name in names if name not in self.by_id)


def _by_task(conflicts: list[Conflict]) -> dict[str, list[Conflict]]:
    found: dict[str, list[Conflict]] = {}
    for conflict in conflicts:
        for name in conflict.tasks:
            found.setdefault(name, []).append(conflict)
    return found
