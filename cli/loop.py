"""Commands that move the loop."""

import click

from loopdeck.cli.common import Command, say, start, supervisor
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.project import Project

force_option = click.option("--force", metavar="REASON", help="Enter Done without proof.")


@click.command(cls=Command)
@click.argument("goal", nargs=-1, required=True)
@click.option("--max-iterations", type=int, default=8, show_default=True, metavar="N")
def init(goal: tuple[str, ...], max_iterations: int) -> None:
    """Start a loop in Design, archiving any earlier one."""
    here = Project.find(start(), within_repository=True)
    say(supervisor(here).init(" ".join(goal), max_iterations))


@click.command("name", cls=Command)
@click.argument("goal", nargs=-1, required=True)
def name_loop(goal: tuple[str, ...]) -> None:
    """Give the loop a goal that may be shown to others."""
    say(supervisor().name(" ".join(goal)))


@click.command(cls=Command)
@force_option
def advance(force: str | None) -> None:
    """Go to the next phase.

    Done needs a verified proof, every task done and every issue triaged.
    """
    say(supervisor().advance(force))


@click.command(cls=Command)
@click.argument("name")
@force_option
def phase(name: str, force: str | None) -> None:
    """Jump to a phase.

    NAME is design, plan, implement, verify, re_validate, fix or done.
    """
    say(supervisor().set_phase(LoopPhase.parse(name, "phase"), force))


@click.command(cls=Command)
@click.option("--max-iterations", type=int, metavar="N", help="Set a new limit too.")
def resume(max_iterations: int | None) -> None:
    """Lift a stop, a pause, a handoff or a blocker."""
    say(supervisor().resume(max_iterations))


@click.command(cls=Command)
@click.option("--reason", default="", metavar="TEXT")
def accept(reason: str) -> None:
    """Accept the open alerts about weakened gates."""
    say(supervisor().accept(reason))


@click.command(cls=Command)
def restore() -> None:
    """Replace a broken or missing state file with the last good state."""
    say(supervisor().restore())
