"""Commands that start, hold, steer and stop the agent."""

import gc

import click

from loopdeck.cli.common import Command, project, say, speaker, styled
from loopdeck.core.errors import BadInput


@click.command(cls=Command)
@click.argument("reason", nargs=-1)
def stop(reason: tuple[str, ...]) -> None:
    """Emergency stop: end the agent and any running gates."""
    from loopdeck.core.processes.stop import has_marked_processes
    from loopdeck.core.stop import emergency_stop

    here = project()
    if not (here.store.is_dir() or here.state.exists() or has_marked_processes(here)):
        raise BadInput(
            "There is no loop or agent here to stop. Run this in the project, or use -C."
        )
    say(emergency_stop(here, speaker(here), " ".join(reason)))


@click.command(cls=Command)
def pause() -> None:
    """Hold the agent at its next step, until `resume`."""
    from loopdeck.core import steering

    say(steering.pause(here := project(), speaker(here)))


@click.command("say", cls=Command)
@click.argument("text", nargs=-1, required=True)
def steer(text: tuple[str, ...]) -> None:
    """Tell the agent something, at its next step."""
    from loopdeck.core import steering

    say(steering.say(here := project(), speaker(here), " ".join(text)))


@click.command(cls=Command, context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def wrap(command: tuple[str, ...]) -> int:
    """Run an agent here, so that a stop reaches it.

    For example: loopdeck wrap -- claude
    """
    from loopdeck.agents.wrap import wrap as run_wrapped
    from loopdeck.core.store.journal import AGENT, OPERATOR, record
    from loopdeck.core.store.stop_flag import read_stop_flag

    gc.enable()
    here, name = project(), command[0].rpartition("/")[2]
    status = run_wrapped(
        here, command, on_start=lambda: record(here, OPERATOR, "agent", f"started {name}")
    )
    if (reason := read_stop_flag(here)) is not None:
        click.echo(styled(f"loopdeck: emergency stop ({reason})", "red"), err=True)
    elif here.store.is_dir():
        record(here, AGENT, "agent", f"{name} exited with status {status}")
    return status
