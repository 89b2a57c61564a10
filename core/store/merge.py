"""Keeping what was done through loopdeck when the agent writes from a stale copy.

A three-way merge. `base` is the agent's previous write, `ours` is that plus whatever loopdeck did
since, and `theirs` is the agent's new write. Once `theirs` holds one of our changes, it becomes
part of the next base, and from then on the agent may change it like anything else.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

from loopdeck.core.loop.batching import build_batches, layer
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.records import Issue, LoopTask, Record, number_issues
from loopdeck.core.store.ledger import Notes

Entry = TypeVar("Entry", bound=Record)

_PLAIN_FIELDS = ("max_iterations", "started", "last_commit", "git_clean")
_TASK_FIELDS = ("description", "touches_files", "depends_on", "verification", "commit_hash")


def merge(
    base: AutonomousLoop, ours: AutonomousLoop, theirs: AutonomousLoop, notes: Notes
) -> AutonomousLoop:
    """`theirs` with our unseen changes applied: the very same object if there are none."""
    changes = _unseen(base, ours, theirs, _PLAIN_FIELDS)
    if ours.last_verification not in (base.last_verification, theirs.last_verification):
        changes["last_verification"] = ours.last_verification
    changes |= _merge_phase(base, ours, theirs, notes)
    changes |= _merge_stop(base, ours, theirs, notes)

    if ours.tasks is not base.tasks:
        superseded = [LoopTask.model_validate(task) for task in notes.superseded_tasks]
        tasks = _merge_tasks(base.tasks, ours.tasks, theirs.tasks, superseded)
        if tasks != theirs.tasks:
            batches = build_batches(tasks, layer(tasks).depths, theirs.batches)
            changes |= {"tasks": tasks, "batches": batches}
    if ours.issues is not base.issues:
        changes["issues"] = _merge_issues(base.issues, ours.issues, theirs.issues)
    return _updated(theirs, changes)


def _unseen(base: Entry, ours: Entry, theirs: Entry, names: Iterable[str]) -> dict[str, Any]:
    """Our value of each field that we changed and the agent did not."""
    return {
        name: getattr(ours, name)
        for name in names
        if getattr(theirs, name) == getattr(base, name) != getattr(ours, name)
    }


def _updated(entry: Entry, changes: dict[str, Any]) -> Entry:
    changes = {name: value for name, value in changes.items() if getattr(entry, name) != value}
    return entry.model_copy(update=changes) if changes else entry


def _merge_phase(
    base: AutonomousLoop, ours: AutonomousLoop, theirs: AutonomousLoop, notes: Notes
) -> dict[str, Any]:
    if theirs.phase is base.phase and theirs.iteration != base.iteration:
        return {"phase": ours.phase, "iteration": max(ours.iteration, theirs.iteration)}
    if theirs.phase is base.phase or (theirs.phase, theirs.iteration) in notes.own_phases:
        return {"phase": ours.phase, "iteration": ours.iteration}
    return _unseen(base, ours, theirs, ["iteration"])


def echoes_lifted_stop(theirs: AutonomousLoop, notes: Notes) -> bool:
    held = theirs.emergency_stopped or theirs.blocker is not None
    return held and theirs.blocker in notes.lifted_stops


def _merge_stop(
    base: AutonomousLoop, ours: AutonomousLoop, theirs: AutonomousLoop, notes: Notes
) -> dict[str, Any]:
    if echoes_lifted_stop(theirs, notes):
        return {"emergency_stopped": ours.emergency_stopped, "blocker": ours.blocker}
    return _unseen(base, ours, theirs, ["blocker"])


def _merge_tasks(
    base: list[LoopTask], ours: list[LoopTask], theirs: list[LoopTask], superseded: list[LoopTask]
) -> list[LoopTask]:
    base_by_id = {task.id: task for task in base}
    ours_by_id = {task.id: task for task in ours}
    # Every version of a task that the agent may have read, by id and description.
    versions = {(task.id, task.description): task for task in (*superseded, *base)}
    current = {(task.id, task.description): task for task in ours}

    merged, met = [], set()
    for task in theirs:
        key = (task.id, task.description)
        earlier, mine = versions.get(key), current.get(key)
        if earlier and not mine and not (mine := ours_by_id.get(task.id)):
            continue  # we removed it
        if mine:
            met.add(id(mine))
            task = _merge_task(earlier, mine, task)
        merged.append(task)

    # Ours alone: unseen if we added or changed it, else the agent has dropped or reworded it.
    taken = {task.id for task in merged}
    unseen = [
        task
        for task in ours
        if id(task) not in met
        and (before := base_by_id.get(task.id)) != task
        and (before is None or task.id not in taken)
    ]
    every_id = taken | ours_by_id.keys()
    renamed = {task.id: _free_id(task.id, every_id) for task in unseen if task.id in taken}
    for task in unseen:
        needs = [renamed.get(name, name) for name in task.depends_on]
        merged.append(_updated(task, {"id": renamed.get(task.id, task.id), "depends_on": needs}))
    return merged


def _merge_task(base: LoopTask | None, ours: LoopTask, theirs: LoopTask) -> LoopTask:
    if base is None:
        commit = theirs.commit_hash or ours.commit_hash
        return _updated(theirs, {"status": max(ours.status, theirs.status), "commit_hash": commit})
    if ours == base:
        return theirs
    changes = _unseen(base, ours, theirs, ("status", *_TASK_FIELDS))
    if base.status not in (ours.status, theirs.status):
        changes["status"] = max(ours.status, theirs.status)
    return _updated(theirs, changes)


def _free_id(wanted: str, taken: set[str]) -> str:
    return next(name for n in range(2, len(taken) + 3) if (name := f"{wanted}-{n}") not in taken)


def _merge_issues(base: list[Issue], ours: list[Issue], theirs: list[Issue]) -> list[Issue]:
    in_base, in_theirs = _counterparts(ours, base), _counterparts(ours, theirs)
    merged, unseen = list(theirs), []
    for position, issue in enumerate(ours):
        before = base[in_base[position]] if position in in_base else None
        if issue == before:
            continue
        if position in in_theirs:
            place = in_theirs[position]
            merged[place] = _merge_issue(before, issue, theirs[place])
        else:
            unseen.append(issue.model_copy())
    number_issues(unseen, beside=merged)
    return merged + unseen


def _merge_issue(base: Issue | None, ours: Issue, theirs: Issue) -> Issue:
    unjudged = {"verdict": None, "verdict_reason": None, "fixed": False, "fix_commit": None}
    base = base or _updated(ours, unjudged)
    changes = _unseen(base, ours, theirs, ("fixed", "fix_commit", "location", "evidence"))
    # Until the agent has seen our verdict, one of its own was given without knowing ours.
    if (ours.verdict, ours.verdict_reason) != (base.verdict, base.verdict_reason):
        changes |= {"verdict": ours.verdict, "verdict_reason": ours.verdict_reason}
    return _updated(theirs, changes)


def _counterparts(issues: list[Issue], others: list[Issue]) -> dict[int, int]:
    """Pair issues by what they say: the agent may have given a number to something else."""
    pairs: dict[int, int] = {}
    for fields in (("location", "number"), ("location",), ("number",)):
        paired = set(pairs.values())
        waiting: dict[tuple[object, ...], list[int]] = {}
        for place, other in reversed(list(enumerate(others))):
            if place not in paired:
                waiting.setdefault(_identity(other, fields), []).append(place)
        for position, issue in enumerate(issues):
            if position not in pairs and (places := waiting.get(_identity(issue, fields))):
                pairs[position] = places.pop()
    return pairs


def _identity(issue: Issue, fields: tuple[str, ...]) -> tuple[object, ...]:
    return issue.description, *(getattr(issue, name) for name in fields)
