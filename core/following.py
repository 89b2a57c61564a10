"""Filling the loop from what the hooks report, for an agent that knows nothing of loopdeck.

A hook only leaves a note in the inbox, so its time never depends on the size of the loop.
Whoever comes first takes the notes in: a command, the dashboard, or this module as a program.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from loopdeck.core.errors import LoopError
from loopdeck.core.live.brief import detect_brief
from loopdeck.core.live.state import Changing, read_live
from loopdeck.core.loop.conflicts import find_conflicts
from loopdeck.core.loop.todos import DROPPED, mirror_todos
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus
from loopdeck.core.project import Project
from loopdeck.core.store import files
from loopdeck.core.store.changes import describe_changes
from loopdeck.core.store.draft import Draft
from loopdeck.core.supervisor import Supervisor

Note = dict[str, Any]

_MOST_EDITED = 200  # files remembered for one task


def take_in(supervisor: Supervisor) -> None:
    """Apply the inbox to the loop. Each note may safely be applied twice, as after a crash."""
    project = supervisor.project
    busy = "Another loopdeck has been reading the hooks' reports for 30 seconds. Is it suspended?"
    with files.locked(project.store / "inbox.lock", patience=30, busy=busy):
        if not (notes := read_live(project.store).inbox):
            return
        for is_prompt, group in groupby(
            filter(_is_sound, notes), key=lambda note: note["kind"] == "prompt"
        ):
            reading = supervisor.store.read_patiently()
            if reading.fault and not reading.missing:
                return  # they wait until the file is mended
            if is_prompt:
                for note in group:
                    _prompt(supervisor.speaking_as(note["who"]), note)
            elif reading.loop and not reading.fault:
                with supervisor.store.edit(supervisor.who) as draft:
                    for note in group:
                        draft.who = note["who"]
                        _FOLLOWERS[note["kind"]](supervisor, draft, note)
        with Changing(project.store) as live:
            live.inbox = live.inbox[len(notes) :]


def _is_sound(note: Any) -> bool:
    """A damaged note is dropped. Left in the inbox, it would fail every later command."""
    match note:
        case {"kind": "prompt", "who": str(), "goal": str(goal), "lifts": str()}:
            return bool(goal.strip())
        case {"kind": "edit", "who": str(), "session": str(), "paths": [*paths]}:
            return {"counts", "red"} <= note.keys() and _are_texts(paths)
        case {"kind": "todos", "who": str(), "session": str(), "todos": [*todos], "present": [*_]}:
            return "whole" in note and all(map(_is_todo, todos))
        case {"kind": "verify" | "turn_end", "who": str()}:
            return True
    return False


def _are_texts(values: list[object]) -> bool:
    return all(isinstance(value, str) for value in values)


def _is_todo(todo: object) -> bool:
    match todo:
        case [str(), str(), str(status)]:
            return status in ("", DROPPED, *TaskStatus)
    return False


def _prompt(supervisor: Supervisor, note: Note) -> None:
    reading = supervisor.store.read()
    if reading.stop is not None:
        return
    if reading.loop is None or reading.missing or reading.loop.phase is LoopPhase.DONE:
        supervisor.begin(note["goal"], private=True)
    elif note["lifts"] and note["lifts"] == reading.loop.blocker:
        with supervisor.store.edit(supervisor.who) as draft:
            draft.loop.blocker = None
            draft.tell("resume", "got a new prompt, which lifts the handoff")


def _infer(draft: Draft, phase: LoopPhase) -> None:
    """Never by `advance`, so no iteration is spent."""
    loop = draft.loop
    held = draft.notes.steered or loop.emergency_stopped
    if not held and loop.phase not in (phase, LoopPhase.DONE):
        loop.set_phase(phase)
        draft.tell("phase", f"is in {phase.label}")


def _todos(_: Supervisor, draft: Draft, note: Note) -> None:
    loop, notes = draft.loop, draft.notes
    before = loop.model_copy()
    todos, retired = mirror_todos(loop, notes.todos, note, keep=set(notes.operators_tasks))
    draft.notes = replace(notes, todos=todos)
    draft.unremarkable = True
    for task in retired:
        draft.discard(task)
    for kind, text in describe_changes(before, loop):
        draft.tell(kind, text)
    if loop.phase is LoopPhase.DESIGN:
        _infer(draft, LoopPhase.PLAN)


def _edit(_: Supervisor, draft: Draft, note: Note) -> None:
    checking = draft.loop.phase in (LoopPhase.VERIFY, LoopPhase.RE_VALIDATE, LoopPhase.FIX)
    if note["counts"]:
        _infer(draft, LoopPhase.FIX if checking and note["red"] else LoopPhase.IMPLEMENT)
    owners = {todo.task: todo.owner for todo in draft.notes.todos}
    running = [task for task in draft.loop.tasks if task.status is TaskStatus.RUNNING]
    own = [task for task in running if owners.get(task.id) == note["session"]]
    tasks = own or [task for task in running if task.id not in owners]
    if len(tasks) != 1:
        return  # there is no telling which task the edit was for
    task, edited = tasks[0], draft.notes.edited
    known = edited.get(task.id, [])
    new = [
        path
        for path in note["paths"]
        if path not in known and not find_conflicts([("", task.touches_files), ("new", [path])])
    ]
    if new and len(known) < _MOST_EDITED:
        draft.notes = replace(draft.notes, edited={**edited, task.id: [*known, *new]})
        draft.unremarkable = True


def _verify(_: Supervisor, draft: Draft, note: Note) -> None:
    if draft.loop.phase > LoopPhase.PLAN:  # running the tests before any edit is only looking
        _infer(draft, LoopPhase.VERIFY)


def _turn_end(supervisor: Supervisor, draft: Draft, note: Note) -> None:
    from loopdeck.core.phases import Unproven, finish

    loop = draft.loop
    working = LoopPhase.PLAN < loop.phase < LoopPhase.DONE and loop.blocker is None
    if working and not draft.notes.steered and loop.last_verification:
        with suppress(Unproven):
            finish(draft, lambda: supervisor.examine(draft), None)


_FOLLOWERS: dict[str, Callable[[Supervisor, Draft, Note], None]] = {
    "todos": _todos,
    "edit": _edit,
    "verify": _verify,
    "turn_end": _turn_end,
}

if __name__ == "__main__":
    with suppress(LoopError, OSError):  # the notes stay, and the next command names the cause
        take_in(Supervisor(followed := Project.at(Path(sys.argv[1]))))
        # A hook notices only top-level files. Here it costs the agent nothing to look deeper.
        detect_brief(str(followed.root), str(followed.store))
