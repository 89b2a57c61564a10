"""`loopdeck task`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from loopdeck.cli.common import Group, json_option, say, say_json, styled, supervisor
from loopdeck.core.errors import BadInput
from loopdeck.core.loop.vocabulary import TaskStatus

if TYPE_CHECKING:
    from loopdeck.core.loop.records import LoopTask

touches_option = click.option(
    "--touches", multiple=True, metavar="PATH", help="A file, directory or glob. Repeatable."
)
depends_option = click.option(
    "--depends-on", multiple=True, metavar="ID", help="A task that comes first. Repeatable."
)
verification_option = click.option(
    "--verification", metavar="TEXT", help="How to tell that it is done. Never executed."
)


def _ids(values: Iterable[str]) -> list[str]:
    return [name for value in values for name in value.replace(",", " ").split()]


@click.group(cls=Group)
def task() -> None:
    """Add tasks and record their progress."""


@task.command()
@click.argument("id")
@click.argument("description", nargs=-1, required=True)
@touches_option
@depends_option
@verification_option
def add(
    id: str,
    description: tuple[str, ...],
    touches: tuple[str, ...],
    depends_on: tuple[str, ...],
    verification: str | None,
) -> None:
    """Add a task, and recompute the batches."""
    words = " ".join(description)
    say(supervisor().add_task(id, words, touches, _ids(depends_on), verification or ""))


@task.command()
@click.argument("id")
@click.argument("words", nargs=-1, metavar="[DESCRIPTION]")
@click.option("--description", metavar="TEXT")
@touches_option
@depends_option
@verification_option
def edit(
    id: str,
    words: tuple[str, ...],
    description: str | None,
    touches: tuple[str, ...],
    depends_on: tuple[str, ...],
    verification: str | None,
) -> None:
    """Replace what is given. An empty value clears a list."""
    given = {
        "description": " ".join(words) if words else description,
        "touches_files": [path for path in touches if path] if touches else None,
        "depends_on": _ids(depends_on) if depends_on else None,
        "verification": verification,
    }
    if not (fields := {name: value for name, value in given.items() if value is not None}):
        raise BadInput("Nothing to change. Give a description, --touches or --depends-on.")
    say(supervisor().edit_task(id, **fields))


def _add_marking(name: str, status: TaskStatus) -> None:
    @task.command(name, help=f"Mark a task as {status}.")
    @click.argument("id")
    @click.option("--commit", metavar="HASH", help="The commit that holds the work.")
    def mark(id: str, commit: str | None) -> None:
        say(supervisor().mark_task(id, status, commit))


_add_marking("start", TaskStatus.RUNNING)
_add_marking("done", TaskStatus.DONE)
_add_marking("fail", TaskStatus.FAILED)
_add_marking("reset", TaskStatus.PENDING)


@task.command()
@click.argument("id")
def remove(id: str) -> None:
    """Remove a task that no other depends on."""
    say(supervisor().remove_task(id))


@task.command("next")
@json_option
def next_(as_json: bool) -> None:
    """List the tasks that can all start now, without a conflict."""
    from loopdeck.core.loop.plan import Plan

    loop, _ = supervisor().store.require()
    loop.require_not_stopped()
    _list(list(Plan(loop).startable()), as_json, "No task can start now.")


@task.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the tasks, batch by batch."""
    loop, _ = supervisor().store.require()
    _list([task for batch in loop.batches for task in batch.tasks], as_json, "There are no tasks.")


def _list(tasks: "list[LoopTask]", as_json: bool, when_empty: str) -> None:
    if as_json:
        say_json([task.model_dump() for task in tasks])
    elif tasks:
        width = min(max(len(task.id) for task in tasks), 24)
        rows = (f"{task.id:<{width}}  {task.status:<7}  {task.headline}" for task in tasks)
        click.echo("\n".join(map(styled, rows)))
    else:
        click.echo(when_empty, err=True)
