"""Checked changes to a plan and its issues.

Entries are replaced, never mutated, because earlier versions of the loop share them. A change
may not add a fault to the plan, but a fault that another writer left does not stand in its way.
"""

from collections.abc import Collection, Mapping
from typing import Any

from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.loop.batching import build_batches, layer
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.records import Issue, LoopTask
from loopdeck.core.text import some, suggestion


def find_task(loop: AutonomousLoop, id: str) -> LoopTask:
    found = [task for task in loop.tasks if task.id == id]
    if len(found) > 1:
        raise BadInput(f"{len(found)} tasks have the id {id}. Give each its own in the state file.")
    if not found:
        raise BadInput(f"There is no task {id}.{_nearest(loop, id)}")
    return found[0]


def add_task(loop: AutonomousLoop, task: LoopTask) -> None:
    if not task.id or "," in task.id or not task.id.isprintable() or " " in task.id:
        raise BadInput(f"'{task.id}' cannot be a task id. Use one word without commas, such as T7.")
    if twin := loop.get_task(task.id):
        raise BadInput(f"Duplicate task id {task.id}: it is “{twin.headline}”. Pick another.")
    _require_description(task)
    _replan(loop, [*loop.tasks, task], task, task.depends_on)


def change_task(loop: AutonomousLoop, id: str, fields: Mapping[str, Any]) -> LoopTask:
    old = find_task(loop, id)
    new = LoopTask.model_validate({**dict(old), **fields})
    if new.description != old.description:
        _require_description(new)
    tasks = [new if task is old else task for task in loop.tasks]
    _replan(loop, tasks, new, set(new.depends_on).difference(old.depends_on))
    return new


def remove_task(loop: AutonomousLoop, id: str) -> LoopTask:
    old = find_task(loop, id)
    if waiting := [task.id for task in loop.tasks if id in task.depends_on and task is not old]:
        raise Refused(f"{id} is needed by {some(waiting)}. Remove or edit those first.")
    _replan(loop, [task for task in loop.tasks if task is not old], old, ())
    return old


def set_tasks(loop: AutonomousLoop, tasks: list[LoopTask]) -> None:
    """Many changes at once. The caller answers for their dependencies."""
    loop.tasks, loop.batches = tasks, build_batches(tasks, layer(tasks).depths, loop.batches)


def find_issue(loop: AutonomousLoop, number: int, seen: Issue | None = None) -> Issue:
    """`seen` is the issue as the caller showed it, in case its number has been reused."""
    issue = loop.get_issue(number)
    if issue is None:
        raise BadInput(f"There is no issue #{number}. List them with: loopdeck issue list")
    if seen and seen.description != issue.description:
        raise Refused(f"#{number} has just become another issue: “{issue.description}”.")
    return issue


def change_issue(loop: AutonomousLoop, old: Issue, fields: Mapping[str, Any]) -> Issue:
    new = old.model_copy(update=fields)
    loop.issues = [new if issue is old else issue for issue in loop.issues]
    return new


def _require_description(task: LoopTask) -> None:
    if not task.description.strip():
        raise BadInput("The description is empty. Say what the task is.")


def _replan(
    loop: AutonomousLoop, tasks: list[LoopTask], changed: LoopTask, new_needs: Collection[str]
) -> None:
    """Only a new dependency can add a fault."""
    if new_needs:
        _check_needs(loop, tasks, changed, new_needs)
    set_tasks(loop, tasks)


def _check_needs(
    loop: AutonomousLoop, tasks: list[LoopTask], changed: LoopTask, new_needs: Collection[str]
) -> None:
    # With its older dependencies left out, any fault of the task is one that the change adds.
    trial = changed.model_copy(update={"depends_on": sorted(new_needs)})
    position = next(n for n, task in enumerate(tasks) if task is changed)
    if fault := layer([*tasks[:position], trial, *tasks[position + 1 :]]).faults.get(position):
        unknown = set(new_needs) - {task.id for task in tasks}
        raise BadInput(f"Not saved: {fault}.{_nearest(loop, min(unknown)) if unknown else ''}")


def _nearest(loop: AutonomousLoop, id: str) -> str:
    ids = [task.id for task in loop.tasks]
    same_letters = [name for name in ids if name.lower() == id.lower()]
    return f" Did you mean '{same_letters[0]}'?" if same_letters else suggestion(id, ids[-2000:])
