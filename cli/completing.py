"""Answering a shell that asks what may come next."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

import click
from click.shell_completion import CompletionItem

from loopdeck.cli.common import start
from loopdeck.core.errors import LoopError
from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict, LoopPhase
from loopdeck.core.project import Project
from loopdeck.core.text import printable, shorten

if TYPE_CHECKING:
    from loopdeck.core.loop.machine import AutonomousLoop

Source = Callable[[click.Context], Iterable[tuple[str, str]]]  # values, each with what it means

# An agent chooses the ids, and bash puts them on the command line unquoted.
_PLAIN_WORD = re.compile(r"\w[\w.+/@-]*")


def _loops(context: click.Context) -> "list[AutonomousLoop]":
    from loopdeck.core.store.store import Store

    loop = Store(Project.find(start(context).expanduser())).read().loop
    return [loop] if loop else []


def _tasks(context: click.Context) -> Iterable[tuple[str, str]]:
    return ((task.id, task.headline) for loop in _loops(context) for task in loop.tasks)


def _issues(context: click.Context) -> Iterable[tuple[str, str]]:
    return ((str(i.number), i.description) for loop in _loops(context) for i in loop.issues)


def _themes(_: click.Context) -> Iterable[tuple[str, str]]:
    from loopdeck.themes import theme_names

    return ((name, "") for name in theme_names())


def _words(words: Iterable[str]) -> Source:
    return lambda _: ((str(word), "") for word in words)


# A parameter, as the end of its path from `loopdeck`. The first match counts.
_SOURCES: dict[str, Source] = {
    "task add id": _words(()),
    "id": _tasks,
    "depends_on": _tasks,
    "issue verdict number": _issues,
    "issue fixed number": _issues,
    "issue reopen number": _issues,
    "verdict": _words(IssueVerdict),
    "severity": _words(IssueSeverity),
    "phase name": _words(LoopPhase),
    "theme": _themes,
}


class _Offering(click.types.StringParamType):
    def __init__(self, source: Source) -> None:
        self._source = source

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> list[CompletionItem]:
        return [
            CompletionItem(value, help=printable(shorten(" ".join(meaning.split()), 60)) or None)
            for value, meaning in self._source(ctx)
            if value.startswith(incomplete) and _PLAIN_WORD.fullmatch(value)
        ]


def _offer_values(command: click.Command, path: str = "") -> None:
    for parameter in command.params:
        place = f"{path} {parameter.name}"
        if known := next((end for end in _SOURCES if place.endswith(f" {end}")), None):
            parameter.type = _Offering(_SOURCES[known])
    if isinstance(command, click.Group):
        for name, below in command.commands.items():
            _offer_values(below, f"{path} {name}")


def complete() -> int:
    from loopdeck.cli.main import invoke, main
    from loopdeck.cli.screens import dashboard

    _offer_values(main)
    _offer_values(dashboard)  # it follows a path, and so is none of the named commands
    with suppress(LoopError, OSError):  # a message would land in the line that is being typed
        invoke([])
    return 0
