"""Commands that look back: the archive, diffs and the report."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from loopdeck.cli.common import Command, json_option, project, say_json, styled
from loopdeck.core.clock import Clock, timestamp
from loopdeck.core.text import shorten

if TYPE_CHECKING:
    from loopdeck.core.view import View

_loop_option = click.option(
    "--loop", "name", metavar="NAME", help="An archived loop, by its name or a part of it."
)
_COLOURS = {"+": "green", "-": "red", "@": "cyan", "#": "yellow"}


def _view(name: str | None, *, judged: bool = False) -> "View":
    from loopdeck.core.feed import Feed
    from loopdeck.core.history.archive import archived_view

    if name is not None:
        return archived_view(project(), name)
    feed = Feed(project(), read_only=True)
    feed.store.require()
    view = feed.glance()
    while judged:
        feed.survey_tree()
        if (view := feed.catch_up()).proof is not None:  # else a run has ended meanwhile
            break
    return view


@click.command(cls=Command)
@json_option
def archive(as_json: bool) -> None:
    """List earlier loops, newest first."""
    from loopdeck.core.history.archive import list_archive

    loops = list_archive(project())
    if as_json:
        say_json([{**vars(loop), "when": timestamp(loop.when)} for loop in loops])
        return
    if not loops:
        click.echo("No loop has been archived yet. Starting a new one archives the last.")
    rows = [
        (
            Clock().format(loop.when, "%Y-%m-%d %H:%M"),
            loop.phase.label + ", forced" * loop.forced,
            f"{loop.done:,}/{loop.total:,}",
            loop.proof or "unknown",
            loop.name,
            shorten(loop.goal, 60) or "(private)",
        )
        for loop in loops
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo(styled("  ".join(map(str.ljust, row, widths)).rstrip()))


@click.command(cls=Command)
@click.argument("task", required=False)
@_loop_option
def diff(task: str | None, name: str | None) -> None:
    """Print what TASK changed, or the whole loop."""
    from loopdeck.core.history.diffs import diff_of

    data = diff_of(_view(name), task)
    if not sys.stdout.isatty():
        click.echo(data, nl=False)  # exact, so that it can be applied
        return
    for line in data.decode(errors="replace").removesuffix("\n").split("\n"):
        heading = line.startswith(("diff --git ", "--- ", "+++ "))
        colour = None if heading else _COLOURS.get(line[:1])
        click.echo(styled(line.expandtabs(), colour, bold=heading))


@click.command(cls=Command)
@click.option(
    "--format",
    "form",
    type=click.Choice(["md", "html"]),
    help="By default md, or html if FILE ends in .html.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write to FILE.",
)
@_loop_option
@click.option(
    "--with-commands",
    is_flag=True,
    help="Include prompts, command lines, evidence and absolute paths, which may hold secrets.",
)
def report(form: str | None, output: Path | None, name: str | None, with_commands: bool) -> None:
    """Write up the loop: Markdown for a pull request, or one HTML page."""
    from loopdeck.core.report.gathering import gather
    from loopdeck.core.report.html import as_html
    from loopdeck.core.report.markdown import as_markdown

    if form is None and output and output.suffix.lower() in (".html", ".htm"):
        form = "html"
    gathered = gather(_view(name, judged=True), Clock().now(), with_commands=with_commands)
    text = as_html(gathered) if form == "html" else as_markdown(gathered)
    if output is None or str(output) == "-":
        click.echo(text, nl=False)
    else:
        output.write_text(text, "utf-8")
