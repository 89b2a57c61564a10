"""The command that brings another tool's plan into the loop."""

from pathlib import Path

import click

from loopdeck.cli.common import Command, json_option, say, say_json, start, styled, supervisor
from loopdeck.core.project import Project
from loopdeck.core.text import first_few, some

_MOST_SHOWN = 200


@click.command("import", cls=Command)
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--dry-run", is_flag=True, help="Show the tasks, and change nothing.")
@click.option("--tag", metavar="NAME", help="The list to take from a Task Master file.")
@json_option
def import_plan(file: Path, dry_run: bool, tag: str | None, as_json: bool) -> None:
    """Add a plan's tasks, starting a loop if there is none.

    FILE is from ralph, Task Master, beads, spec-kit or Kiro, or is a Markdown checklist.
    Importing it again updates its tasks and keeps their progress.
    """
    from loopdeck.core.plans.importing import bring_in

    here = Project.find(start(), within_repository=True)
    folder = start().parent if start().is_file() else start()
    outcome = bring_in(supervisor(here), folder / file, tag=tag, dry_run=dry_run)
    if as_json:
        say_json(outcome.as_json())
        return
    if dry_run:
        for task in outcome.tasks:
            needs = f"  (after {some(task.depends_on)})" if task.depends_on else ""
            click.echo(styled(f"{task.id}  {task.status}  {task.headline}{needs}"))
    for line in first_few(outcome.warnings, _MOST_SHOWN, lambda warning: f"warning: {warning}"):
        click.echo(styled(line, "yellow"), err=True)
    say(outcome.summary())
