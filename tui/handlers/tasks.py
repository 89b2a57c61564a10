"""Keys that change the plan."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from string import ascii_lowercase

from loopdeck.core.errors import Refused
from loopdeck.core.loop.records import LoopTask
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.plans import importing
from loopdeck.core.plans.finding import find_plans
from loopdeck.core.text import printable
from loopdeck.tui.app import Dashboard
from loopdeck.tui.forms import Field, Form, Menu
from loopdeck.tui.keymap import key_of


def _fields(task: LoopTask) -> list[Field]:
    files = ", ".join(task.touches_files)
    if len(task.touches_files) == 1 and " " in files:
        files += ","  # or it would be read back as two paths
    return [
        Field("Description", " ".join(task.headline.split()), "what is to be done"),
        Field("Files", files, "src/a.py, docs/"),
        Field("Depends on", ", ".join(task.depends_on), "none, or ids such as T1, T2"),
        Field("Done when", " ".join(task.verification.split()), "how to tell, in words"),
    ]


def _paths(files: str) -> list[str]:
    return [path.strip() for path in files.split("," if "," in files else None) if path.strip()]


def _ids(needs: str) -> list[str]:
    return list(dict.fromkeys(needs.replace(",", " ").split()))


def _selected(app: Dashboard) -> LoopTask:
    task = app.stage.panel.subject
    if not isinstance(task, LoopTask):
        raise Refused(f"Select a task first, in the batches ({key_of('show_batches')}).")
    return task


async def add_task(app: Dashboard) -> None:
    assert app.view.plan is not None
    blank = LoopTask(id=app.view.plan.suggested_id())
    fields = _fields(blank)
    fields.insert(1, Field("Id", blank.id))

    async def submit(description: str, id: str, files: str, needs: str, check: str) -> None:
        paths, ids = _paths(files), _ids(needs)
        await app.changes.make(lambda s: s.add_task(id, description, paths, ids, check))

    await app.push_screen(Form("Add a task", fields, submit))


async def edit_task(app: Dashboard) -> None:
    task = _selected(app)
    fields = _fields(task)
    detail = task.description.lstrip().removeprefix(task.headline)

    async def submit(*typed: str) -> None:
        headline, files, needs, check = typed
        values = {
            "description": headline and headline + detail,
            "touches_files": _paths(files),
            "depends_on": _ids(needs),
            "verification": check,
        }
        # A field that was left alone keeps its line breaks, and what others have changed since.
        edited = {
            name: value
            for (name, value), field, text in zip(values.items(), fields, typed, strict=True)
            if text != printable(field.value)
        }
        if edited:
            await app.changes.make(lambda supervisor: supervisor.edit_task(task.id, **edited))

    await app.push_screen(Form(f"Edit {task.id}", fields, submit, amends=True))


async def import_plan(app: Dashboard) -> None:
    def take(path: Path) -> None:
        app.changes.later(
            app.changes.make(lambda supervisor: importing.import_plan(supervisor, path))
        )

    root = app.view.project.root
    if not (plans := await asyncio.to_thread(find_plans, root)):
        raise Refused("No plan is in its usual place. Name one with: loopdeck import FILE")
    choices: dict[str, tuple[str, Callable[[], object]]] = {
        key: (str(path.relative_to(root)), partial(take, path))
        for key, path in zip("123456789" + ascii_lowercase, plans, strict=False)
    }
    await app.push_screen(Menu("Import a plan", choices))


async def mark_task(app: Dashboard) -> None:
    task = _selected(app)

    def mark(status: TaskStatus) -> Callable[[], None]:
        return lambda: app.changes.quietly(lambda supervisor: supervisor.mark_task(task.id, status))

    choices: dict[str, tuple[str, Callable[[], object]]] = {
        status.value[0]: (status.value, mark(status)) for status in TaskStatus
    }
    removal = partial(app.changes.make, lambda supervisor: supervisor.remove_task(task.id))
    choices["x"] = ("remove it from the plan", lambda: app.changes.later(removal()))
    await app.push_screen(Menu(f"Mark {task.id}", choices))
