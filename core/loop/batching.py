"""Batches are dependency depths. A faulty plan still gets them, with its faults named."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from loopdeck.core.loop.records import LoopTask, TaskBatch
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.text import some

_LONGEST_CYCLE_SHOWN = 12


@dataclass
class Layering:
    depths: list[int]  # by position in the plan
    faults: dict[int, str] = field(default_factory=dict)  # likewise


def layer(tasks: Sequence[LoopTask]) -> Layering:
    """Kahn's algorithm. When it stalls, one cycle is named and cut, and it goes on."""
    result = Layering([0] * len(tasks))
    positions: dict[str, int] = {}
    for position, task in enumerate(tasks):
        first = positions.setdefault(task.id, position)
        if first != position:
            result.faults[first] = result.faults[position] = f"duplicate task id {task.id}"

    needs: list[set[int]] = []
    dependents: list[list[int]] = [[] for _ in tasks]
    for position, task in enumerate(tasks):
        needs.append({positions[name] for name in task.depends_on if name in positions})
        for needed in needs[-1]:
            dependents[needed].append(position)
        if unknown := [name for name in task.depends_on if name not in positions]:
            result.faults[position] = f"{task.id} depends on unknown task {some(unknown)}"

    ready = [position for position, waiting in enumerate(needs) if not waiting]
    for start in range(len(tasks)):
        trail: dict[int, None] = {}
        while True:
            while ready:
                placed = ready.pop()
                for dependent in dependents[placed]:
                    if placed in needs[dependent]:
                        needs[dependent].remove(placed)
                        depth = max(result.depths[dependent], result.depths[placed] + 1)
                        result.depths[dependent] = depth
                        if not needs[dependent]:
                            ready.append(dependent)
            if not needs[start]:
                break
            cycle = _find_cycle(start, needs, trail)
            fault = _name_cycle([tasks[position].id for position in cycle])
            for position in cycle:
                result.faults.setdefault(position, fault)
            needs[cycle[0]].clear()
            ready.append(cycle[0])
    return result


def _find_cycle(start: int, needs: list[set[int]], trail: dict[int, None]) -> list[int]:
    """Follow unmet needs until one repeats. `trail` keeps the way there for the next search."""
    position = start
    while trail:
        if needs[last := trail.popitem()[0]]:
            position = last
            break
    while position not in trail:
        trail[position] = None
        position = min(needs[position])
    cycle = [trail.popitem()[0]]
    while cycle[-1] != position:
        cycle.append(trail.popitem()[0])
    return cycle[::-1]


def _name_cycle(ids: list[str]) -> str:
    if len(ids) > _LONGEST_CYCLE_SHOWN:
        ids = [*ids[: _LONGEST_CYCLE_SHOWN - 2], "…", ids[-1]]
    return "dependency cycle " + " → ".join([*ids, ids[0]])


def build_batches(
    tasks: Sequence[LoopTask], depths: Sequence[int], earlier: Sequence[TaskBatch]
) -> list[TaskBatch]:
    """Batches of these very task objects. One that keeps its members keeps its status too."""
    levels: dict[int, list[LoopTask]] = {}
    for task, depth in zip(tasks, depths, strict=True):
        levels.setdefault(depth, []).append(task)
    before = {frozenset(task.id for task in batch.tasks): batch for batch in earlier}
    batches = []
    for index, depth in enumerate(sorted(levels)):
        batch = TaskBatch(index=index, tasks=levels[depth])
        batch.has_conflicts = bool(batch.conflicts())
        batch.status = batch.status_of_tasks()
        if same := before.get(frozenset(task.id for task in batch.tasks)):
            batch.__pydantic_extra__ = same.model_extra
            if [task.status for task in same.tasks] == [task.status for task in batch.tasks]:
                batch.status = max(batch.status, same.status)
        batches.append(batch)
    return batches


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
