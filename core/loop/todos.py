"""An agent's own to-do list, mirrored as tasks."""

from collections.abc import Mapping, Sequence, Set
from typing import Any, NamedTuple

from loopdeck.core.loop import edits
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.records import LoopTask
from loopdeck.core.loop.vocabulary import TaskStatus

DROPPED = "dropped"


class Mirrored(NamedTuple):
    owner: str  # the session
    key: str
    task: str
    status: str  # as the agent last gave it: sending it again undoes nothing of the operator's


def mirror_todos(
    loop: AutonomousLoop, known: Sequence[Mirrored], note: Mapping[str, Any], keep: Set[str]
) -> tuple[tuple[Mirrored, ...], list[LoopTask]]:
    """Change the loop's tasks. Returns what is mirrored now, and the tasks that were retired."""
    owner, plan = note["session"], Plan(loop)
    tasks = dict(plan.by_id)
    new_ids, added = plan.fresh_ids(), []
    mirrored = {(todo.owner, todo.key): todo for todo in known}
    listed = {key for key, _, status in note["todos"] if status != DROPPED}
    dropped = {key for key, _, status in note["todos"] if status == DROPPED}
    ended = [
        mirrored.pop(place)
        for place in list(mirrored)
        if (
            place[1] in dropped or (note["whole"] and place[1] not in listed)
            if place[0] == owner
            else place[0] not in note["present"]
        )
    ]
    taken = {todo.task for todo in mirrored.values()}
    adoptable = {t.description: t.id for t in loop.tasks if t.id not in taken and not _done(t)}

    for key, text, status in note["todos"]:
        todo = mirrored.get((owner, key))
        if status == DROPPED or (todo is None and not text):
            continue
        if todo is None:
            if (id := adoptable.pop(text, None)) is None:
                added.append(id := next(new_ids))
                tasks[id] = LoopTask(id=id, description=text)
            todo = Mirrored(owner, key, id, TaskStatus.PENDING)
        if task := tasks.get(todo.task):  # or the operator has removed it
            update: dict[str, object] = {"description": text} if text and text != key else {}
            if status and status != todo.status:
                update["status"] = TaskStatus(status)
            tasks[task.id] = task.model_copy(update=update) if update else task
        mirrored[owner, key] = todo._replace(status=status or todo.status)

    spared = {*keep, *plan.dependents, *(todo.task for todo in mirrored.values())}
    unwanted = (tasks.get(todo.task) for todo in ended if todo.task not in spared)
    retired = {task.id: task for task in unwanted if task and not _done(task)}
    kept = [tasks[t.id] if plan.by_id[t.id] is t else t for t in loop.tasks if t.id not in retired]
    edits.set_tasks(loop, [*kept, *(tasks[id] for id in added)])
    return tuple(mirrored.values()), list(retired.values())


def _done(task: LoopTask) -> bool:
    return task.status is TaskStatus.DONE
