"""Keys that change the plan."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from string import ascii_lowercase

from loopdeck.core.errors import Refused
from loopdeck.core.loop.records import LoopTask
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.plans import importing
from loopdeck.core.plans.finding import find_plans
from loopdeck.tui.app import Dashboard
from loopdeck.tui.forms import Field, Form, Menu
from loopdeck.tui.keymap import key_of


async def add_task(app: Dashboard) -> None:
    assert app.view.plan is not None
    fields = [
        Field("Description", placeholder="what is to be done"),
        Field("Id", app.view.plan.suggested_id()),
        Field("Files", placeholder="src/a.py, docs/"),
        Field("Depends on", placeholder="T1, T2"),
        Field("Done when", placeholder="how to tell, in words"),
    ]

    async def submit(description: str, id: str, files: str, needs: str, check: str) -> None:
        paths, ids = (
            _split(files, "," if "," in files else None),
            _split(needs.replace(",", " ")),
        )
        await app.changes.make(lambda s: s.add_task(id, description, paths, ids, check))

    await app.push_screen(Form("Add a task", fields, submit))


def _split(names: str, separator: str | None = None) -> Sequence[str]:
    return [name.strip() for name in names.split(separator) if name.strip()]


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
    task = app.stage.panel.subject
    if not isinstance(task, LoopTask):
        raise Refused(f"Select a task first, in the batches ({key_of('show_batches')}).")

    def mark(status: TaskStatus) -> Callable[[], None]:
        return lambda: app.changes.quietly(lambda supervisor: supervisor.mark_task(task.id, status))

    choices: dict[str, tuple[str, Callable[[], object]]] = {
        status.value[0]: (status.value, mark(status)) for status in TaskStatus
    }
    removal = partial(app.changes.make, lambda supervisor: supervisor.remove_task(task.id))
    choices["x"] = ("remove it from the plan", lambda: app.changes.later(removal()))
    await app.push_screen(Menu(f"Mark {task.id}", choices))
