"""What the commands share: the project they act on, and how they speak."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from loopdeck.core.project import Project
from loopdeck.core.text import printable

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from loopdeck.core.supervisor import Supervisor

_START = "loopdeck.start"


def _remember_start(context: click.Context, _: click.Parameter, value: Path | None) -> None:
    if value is not None:
        context.meta[_START] = start() / value


def _directory_option() -> click.Option:
    return click.Option(
        ["-C"],
        type=click.Path(path_type=Path),
        metavar="DIR",
        expose_value=False,
        callback=_remember_start,
        help="Act on the project at DIR, or on a state file.",
    )


class Command(click.Command):
    """Takes `-C`, so that it may stand before or after the command's name."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.params.append(_directory_option())


class Group(Command, click.Group):
    command_class = Command
    group_class = type

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        found = super().shell_complete(ctx, incomplete)
        # The top group also takes a path. Bash can offer words or files, but not both.
        return found if found or ctx.parent else [CompletionItem(incomplete, type="file")]


def start(context: click.Context | None = None) -> Path:
    directory: Path = (context or click.get_current_context()).meta.get(_START, Path())
    return directory


def project() -> Project:
    return Project.find(start())


def speaker(project: Project) -> str:
    """Who is typing: the journal tells the agent's commands from the operator's."""
    from loopdeck.core.live.state import read_live
    from loopdeck.core.processes.registry import inside_agent
    from loopdeck.core.store.journal import AGENT, OPERATOR

    # Codex's sandbox hides a command's ancestors, but names the session.
    thread = os.environ.get("CODEX_THREAD_ID")
    if thread and (session := read_live(project.store).session(thread)):
        return session.name
    return AGENT if inside_agent(project) else OPERATOR


def supervisor(at: Project | None = None) -> "Supervisor":
    from loopdeck.core.supervisor import Supervisor

    at = at or project()
    return Supervisor(at, speaker(at))


def say(text: str) -> None:
    click.echo(printable(text[:1].upper() + text[1:]))


def styled(text: str, colour: str | None = None, *, bold: bool = False) -> str:
    """Safe text, in a colour that click drops when the output is not a terminal."""
    text = printable(text)
    if os.environ.get("NO_COLOR") or not (colour or bold):
        return text
    return click.style(text, fg=colour, bold=bold or None)


def say_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


json_option: Callable[[Callable[..., Any]], Callable[..., Any]] = click.option(
    "--json", "as_json", is_flag=True, help="Print JSON."
)
