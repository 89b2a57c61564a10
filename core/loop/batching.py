"""Batches are dependency depths. A faulty plan still gets them, with its faults named."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from loopdeck.core.loop.cycles import knots, shortest_cycle
from loopdeck.core.loop.records import LoopTask, TaskBatch
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.text import some

_LONGEST_CYCLE_SHOWN = 12


@dataclass
class Layering:
    depths: list[int]  # by position in the plan
    faults: dict[int, str] = field(default_factory=dict)  # likewise


def layer(tasks: Sequence[LoopTask]) -> Layering:
    """Kahn's algorithm. Where it stalls, the tasks of a cycle share a depth."""
    result = Layering([0] * len(tasks))
    positions: dict[str, int] = {}
    for position, task in enumerate(tasks):
        first = positions.setdefault(task.id, position)
        if first != position:
            result.faults[first] = result.faults[position] = f"duplicate task id {task.id}"

    needs: list[list[int]] = []
    dependents: list[list[int]] = [[] for _ in tasks]
    for position, task in enumerate(tasks):
        needs.append([positions[name] for name in task.depends_on if name in positions])
        for needed in needs[-1]:
            dependents[needed].append(position)
        if unknown := [name for name in task.depends_on if name not in positions]:
            result.faults[position] = f"{task.id} depends on unknown task {some(unknown)}"

    depths, waiting = result.depths, list(map(len, needs))
    ready = [position for position, number in enumerate(waiting) if not number]
    for placed in ready:
        for dependent in dependents[placed]:
            depths[dependent] = max(depths[dependent], depths[placed] + 1)
            waiting[dependent] -= 1
            if not waiting[dependent]:
                ready.append(dependent)

    stuck = [position for position, number in enumerate(waiting) if number]
    for knot in knots(stuck, needs, dependents):
        outside = {needed for position in knot for needed in needs[position]}.difference(knot)
        depth = max((depths[needed] + 1 for needed in outside), default=0)
        for position in knot:
            depths[position] = depth
        if cycle := shortest_cycle(knot, needs):
            fault = _name_cycle([tasks[position].id for position in cycle])
            for position in cycle:
                result.faults.setdefault(position, fault)
            for position in knot:
                result.faults.setdefault(position, f"{tasks[position].id} is caught in {fault}")
    return result


def _name_cycle(ids: list[str]) -> str:
    if len(ids) > _LONGEST_CYCLE_SHOWN:
        ids = [*ids[: _LONGEST_CYCLE_SHOWN - 2], "…", ids[-1]]
    return "dependency cycle " + " → ".join([*ids, ids[0]])


def build_batches(
    tasks: Sequence[LoopTask], depths: Sequence[int], earlier: Sequence[TaskBatch]
) -> list[TaskBatch]:
    """Batches of these very task objects. One that loses no member keeps its status too."""
    levels: dict[int, list[LoopTask]] = {}
    for task, depth in zip(tasks, depths, strict=True):
        levels.setdefault(depth, []).append(task)
    led_by = {batch.tasks[0].id: batch for batch in earlier if batch.tasks}
    batches = []
    for index, depth in enumerate(sorted(levels)):
        members = levels[depth]
        batch = TaskBatch(index=index, tasks=members)
        batch.derive()
        if before := next((led_by[task.id] for task in members if task.id in led_by), None):
            _carry_over(before, batch)
        batches.append(batch)
    return batches


def _carry_over(before: TaskBatch, batch: TaskBatch) -> None:
    if before.model_extra:
        batch.__pydantic_extra__ = dict(before.model_extra)
    if before.status > batch.status:
        statuses = {task.id: task.status for task in batch.tasks}
        unchanged = all(statuses.get(task.id) is task.status for task in before.tasks)
        grown = len(batch.tasks) > len({task.id for task in before.tasks})
        if unchanged and not (grown and before.status is TaskStatus.DONE):
            batch.status = before.status


def finish_done_batches(batches: Sequence[TaskBatch]) -> None:
    """A batch marked done is done, even if its writer never ticked the tasks."""
    for batch in batches:
        if batch.status is TaskStatus.DONE:
            for task in batch.tasks:
                if task.status in (TaskStatus.PENDING, TaskStatus.RUNNING):
                    task.status = TaskStatus.DONE


def batches_are_sound(tasks: Sequence[LoopTask], batches: Sequence[TaskBatch]) -> bool:
    """Whether every task stands in one batch, after all that it depends on."""
    earlier: set[str] = set()
    placed = 0
    for batch in batches:
        for task in batch.tasks:
            if not earlier.issuperset(task.depends_on):
                return False
        earlier.update([task.id for task in batch.tasks])
        placed += len(batch.tasks)
    return placed == len(earlier) == len(tasks)
