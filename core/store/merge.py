"""Keeping what was done through loopdeck when the agent writes from a stale copy.

A three-way merge. `base` is the agent's previous write, `ours` is that plus whatever loopdeck did
since, and `theirs` is the agent's new write. Once `theirs` holds one of our changes, it becomes
part of the next base, and from then on the agent may change it like anything else.
"""

from collections.abc import Callable, Iterable, Set
from dataclasses import replace
from typing import Any, TypeVar

from loopdeck.core.clock import moment_of
from loopdeck.core.loop.batching import build_batches, layer
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.numbering import number_issues
from loopdeck.core.loop.records import Issue, LoopTask, Record
from loopdeck.core.store.ledger import Notes

Entry = TypeVar("Entry", bound=Record)

_PLAIN_FIELDS = ("max_iterations", "started", "last_commit", "git_clean")
_EDITED_FIELDS = ("description", "touches_files", "depends_on", "verification")
# What makes two issues the same, the surest first. A failing test's issue is `NAME: message`, and
# the message may change from run to run.
_IDENTITIES: tuple[Callable[[Issue], tuple[object, ...]], ...] = (
    lambda issue: (issue.description, issue.location, issue.number),
    lambda issue: (issue.description, issue.location),
    lambda issue: (issue.description, issue.number),
    lambda issue: (
        (issue.description.partition(": ")[0], issue.number, issue.location.partition(":")[0])
        if issue.reproducible
        else (id(issue),)
    ),
)


def merge(
    base: AutonomousLoop, ours: AutonomousLoop, theirs: AutonomousLoop, notes: Notes
) -> AutonomousLoop:
    """`theirs` with our unseen changes applied: the very same object if there are none."""
    changes = _unseen(base, ours, theirs, _PLAIN_FIELDS)
    changes |= _merge_verification(base, ours, theirs)
    changes |= _merge_phase(base, ours, theirs, notes)
    changes |= _merge_stop(base, ours, theirs, notes)

    if ours.tasks is not base.tasks:
        tasks = _merge_tasks(base.tasks, ours.tasks, theirs.tasks, notes)
        if tasks != theirs.tasks:
            batches = build_batches(tasks, layer(tasks).depths, theirs.batches)
            changes |= {"tasks": tasks, "batches": batches}
    if ours.issues is not base.issues:
        changes["issues"] = _merge_issues(base.issues, ours.issues, theirs.issues, notes)
    return _updated(theirs, changes)


def still_unseen(notes: Notes, merged: AutonomousLoop, theirs: AutonomousLoop) -> Notes:
    """The notes without what `theirs` has caught up with, which the agent may now change."""
    tasks = {task.id for task in _disputed(merged.tasks, theirs.tasks)}
    issues = {issue.description for issue in _disputed(merged.issues, theirs.issues)}
    same_phase = (theirs.phase, theirs.iteration) == (merged.phase, merged.iteration)
    return replace(
        notes,
        own_phases=() if same_phase else notes.own_phases,
        superseded_tasks=tuple(task for task in notes.superseded_tasks if task["id"] in tasks),
        removed_tasks=tuple(task for task in notes.removed_tasks if task[0] in tasks),
        overruled_verdicts=tuple(old for old in notes.overruled_verdicts if old[0] in issues),
        lifted_stops=notes.lifted_stops if _echoes_lifted_stop(theirs, notes) else (),
    )


def _disputed(merged: list[Entry], theirs: list[Entry]) -> list[Entry]:
    """The merge hands on the very entries that it has no quarrel with."""
    if merged is theirs:
        return []
    shared = set(map(id, merged)).intersection(map(id, theirs))
    return [entry for entry in (*merged, *theirs) if id(entry) not in shared]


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


def _merge_verification(
    base: AutonomousLoop, ours: AutonomousLoop, theirs: AutonomousLoop
) -> dict[str, Any]:
    before, mine, claim = (loop.last_verification for loop in (base, ours, theirs))
    if mine is None or mine == before:
        return {}
    if claim and claim != before and _moment(claim.timestamp) > _moment(mine.timestamp):
        return {}
    return {"last_verification": mine}


def _moment(stamp: str) -> float:
    return moment_of(stamp) or 0


def _merge_phase(
    base: AutonomousLoop, ours: AutonomousLoop, theirs: AutonomousLoop, notes: Notes
) -> dict[str, Any]:
    if (theirs.phase, theirs.iteration) in notes.own_phases:
        return {"phase": ours.phase, "iteration": ours.iteration}
    changes = _unseen(base, ours, theirs, ["phase"])
    if ours.iteration != base.iteration:
        changes["iteration"] = max(ours.iteration, theirs.iteration)
    return changes


def _echoes_lifted_stop(theirs: AutonomousLoop, notes: Notes) -> bool:
    held = theirs.emergency_stopped or theirs.blocker is not None
    return held and theirs.blocker in notes.lifted_stops


def _merge_stop(
    base: AutonomousLoop, ours: AutonomousLoop, theirs: AutonomousLoop, notes: Notes
) -> dict[str, Any]:
    if _echoes_lifted_stop(theirs, notes):
        return {"emergency_stopped": ours.emergency_stopped, "blocker": ours.blocker}
    return _unseen(base, ours, theirs, ["blocker"])


def _merge_tasks(
    base: list[LoopTask], ours: list[LoopTask], theirs: list[LoopTask], notes: Notes
) -> list[LoopTask]:
    removed = set(notes.removed_tasks).difference(map(_key, ours))
    theirs = [task for task in theirs if _key(task) not in removed]
    base = [task for task in base if _key(task) not in removed]
    superseded = [LoopTask.model_validate(task) for task in notes.superseded_tasks]
    # Every version of a task that the agent may have read, by id and description.
    versions = {_key(task): task for task in (*superseded, *base)}
    edited: dict[str, list[LoopTask]] = {}
    for task in superseded:
        edited.setdefault(task.id, []).append(task)

    base_by_id = {task.id: task for task in base}
    ours = _giving_way(ours, theirs, base_by_id.keys(), versions.keys())
    ours_by_id = {task.id: task for task in ours}
    current = {_key(task): task for task in ours}

    merged = []
    for task in theirs:
        earlier = versions.get(_key(task))
        if mine := current.get(_key(task)) or (earlier and ours_by_id.get(task.id)):
            task = _merge_task(earlier, mine, task, edited.get(task.id, []))
        elif earlier:
            continue  # we removed it
        merged.append(task)

    # Ours alone: unseen if we added or changed it, else the agent has dropped it.
    taken = {task.id for task in merged}
    return merged + [t for t in ours if t.id not in taken and base_by_id.get(t.id) != t]


def _key(task: LoopTask) -> tuple[str, str]:
    return task.id, task.description


def _giving_way(
    ours: list[LoopTask], theirs: list[LoopTask], shared: Set[str], versions: Set[tuple[str, str]]
) -> list[LoopTask]:
    """Our tasks, with a new id for each that we added and whose id the agent gave to another."""
    known = versions | set(map(_key, ours))
    met = {task.id for task in theirs if _key(task) in known}
    our_ids, their_ids = {task.id for task in ours}, {task.id for task in theirs}
    if not (clashing := (our_ids & their_ids) - met - shared):
        return ours
    taken = our_ids | their_ids
    renamed = {name: _free_id(name, taken) for name in clashing}
    return [
        _updated(
            task,
            {
                "id": renamed.get(task.id, task.id),
                "depends_on": [renamed.get(name, name) for name in task.depends_on],
            },
        )
        for task in ours
    ]


def _merge_task(
    base: LoopTask | None, ours: LoopTask, theirs: LoopTask, edited: list[LoopTask]
) -> LoopTask:
    if base is None:
        commit = theirs.commit_hash or ours.commit_hash
        return _updated(theirs, {"status": max(ours.status, theirs.status), "commit_hash": commit})
    if ours == base and not edited:
        return theirs
    changes = _unseen(base, ours, theirs, ("status", "commit_hash", *_EDITED_FIELDS))
    for version in edited:
        changes |= _unseen(version, ours, theirs, _EDITED_FIELDS)
    if base.status not in (ours.status, theirs.status):
        changes["status"] = max(ours.status, theirs.status)
    return _updated(theirs, changes)


def _free_id(wanted: str, taken: set[str]) -> str:
    return next(name for n in range(2, len(taken) + 3) if (name := f"{wanted}-{n}") not in taken)


def _merge_issues(
    base: list[Issue], ours: list[Issue], theirs: list[Issue], notes: Notes
) -> list[Issue]:
    overruled = set(notes.overruled_verdicts)
    in_base, in_theirs = _counterparts(ours, base), _counterparts(ours, theirs)
    merged, unseen = list(theirs), []
    for position, issue in enumerate(ours):
        before = base[in_base[position]] if position in in_base else None
        if position in in_theirs:
            other = theirs[place := in_theirs[position]]
            stale = (other.description, other.verdict) in overruled
            if stale or issue != before:
                merged[place] = _merge_issue(before, issue, other, stale_verdict=stale)
        elif issue != before:
            unseen.append(issue.model_copy())
    number_issues(unseen, beside=merged)
    return merged + unseen


def _merge_issue(base: Issue | None, ours: Issue, theirs: Issue, *, stale_verdict: bool) -> Issue:
    unjudged = {"verdict": None, "verdict_reason": None, "fixed": False, "fix_commit": None}
    fields = ("fixed", "fix_commit", "description", "location", "evidence")
    # Each run of the gates rewrites their issues, so a copy may hold any version since the base.
    rewritten = ours.reproducible and (base is None or base.evidence != ours.evidence)
    base = base or _updated(ours, unjudged)
    changes = _unseen(base, ours, theirs, fields)
    if rewritten and theirs.evidence != ours.evidence:
        changes = {name: getattr(ours, name) for name in fields}
    # Until the agent has seen our verdict, one of its own was given without knowing ours.
    if stale_verdict or (ours.verdict, ours.verdict_reason) != (base.verdict, base.verdict_reason):
        changes |= {"verdict": ours.verdict, "verdict_reason": ours.verdict_reason}
    return _updated(theirs, changes)


def _counterparts(issues: list[Issue], others: list[Issue]) -> dict[int, int]:
    """Pair issues by what they say: the agent may have given a number to something else."""
    pairs: dict[int, int] = {}
    for identity in _IDENTITIES:
        paired = set(pairs.values())
        waiting: dict[tuple[object, ...], list[int]] = {}
        for place, other in reversed(list(enumerate(others))):
            if place not in paired:
                waiting.setdefault(identity(other), []).append(place)
        for position, issue in enumerate(issues):
            if position not in pairs and (places := waiting.get(identity(issue))):
                pairs[position] = places.pop()
    return pairs
