"""`loopdeck run`, and the commands that go with it."""

import gc
import shlex
from typing import TYPE_CHECKING

import click

from loopdeck.cli.common import Command, json_option, project, say, say_json, speaker, start, styled
from loopdeck.cli.screens import chosen_theme, theme_option
from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.project import Project

if TYPE_CHECKING:
    from loopdeck.agents.run.order import Order

_COMMAND = "loopdeck.command"


class _WithCommand(Command):
    """All that follows `--` is the agent's command, so that the goal before it can be left out."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        place = args.index("--") if "--" in args else len(args)
        ctx.meta[_COMMAND] = tuple(args[place + 1 :])
        return super().parse_args(ctx, args[:place])


@click.command(cls=_WithCommand)
@click.argument("goal", default="")
@click.option("--agent", type=click.Choice(["claude", "codex", "gemini"]), help="The CLI to drive.")
@click.option("--agent-args", default="", metavar="TEXT", help='More for it: "--model NAME".')
@click.option("--headless", is_flag=True, help="Print progress, and ask for no approval.")
@click.option("--stream", is_flag=True, help="With --headless, print the agent's output too.")
@click.option("--jobs", type=click.IntRange(1, 16), default=1, help="Tasks to run at once.")
@click.option(
    "--max-iterations", type=click.IntRange(1, 255), help="8 unless the loop has a limit."
)
@theme_option
def run(
    goal: str,
    agent: str | None,
    agent_args: str,
    headless: bool,
    stream: bool,
    jobs: int,
    max_iterations: int | None,
    theme: str | None,
) -> int:
    """Drive an agent from a goal to verified, committed work.

    Name the agent with --agent, or give any command after `--`: it gets each prompt on stdin.
    Without GOAL, carries on with the loop that is there. Exits with 0 only on a proven Done.
    """
    from loopdeck.agents.run.order import Order
    from loopdeck.core.store.journal import require_operator

    command = click.get_current_context().meta[_COMMAND]
    if bool(agent) == bool(command):
        raise click.UsageError("Name one agent: --agent NAME, or -- COMMAND.")
    try:
        arguments = (*command, *shlex.split(agent_args))
    except ValueError as error:
        raise BadInput(f"--agent-args cannot be split into words: {error}.") from None
    here = Project.find(start(), within_repository=True)
    if here != Project.at(here.root):
        raise BadInput("`run` works on a project's folder, not on a state file kept elsewhere.")
    require_operator(speaker(here), "start a run")
    order = Order(goal, agent or "", arguments, jobs, max_iterations, attended=not headless)
    if not headless:
        return _under_dashboard(here, order, chosen_theme(theme))
    from loopdeck.cli.headless import run_headless

    gc.enable()
    return run_headless(here, order, stream=stream)


def _under_dashboard(here: Project, order: "Order", theme: str) -> int:
    from loopdeck.agents.run.detached import DetachableDriver
    from loopdeck.cli.headless import say_outcome
    from loopdeck.tui.launch import check_preferences, require_terminal, run_dashboard

    require_terminal("add --headless.")
    check_preferences(theme)
    driver = DetachableDriver(here, order)
    try:
        run_dashboard(here, read_only=False, theme=theme, driver=driver)
    finally:
        driver.end()
    say_outcome(here)
    return 0 if driver.proved_done else 1


@click.command(cls=Command)
@click.argument("number", type=int, required=False)
@click.option("--prompt", is_flag=True, help="Print the prompt that was sent, not the output.")
@json_option
def turns(number: int | None, prompt: bool, as_json: bool) -> None:
    """List the agent's turns under `run`, or print one's output."""
    from loopdeck.core.drive import state
    from loopdeck.core.store.store import Store
    from loopdeck.core.text import duration

    here = project()
    if (drive := state.load_drive(here, Store(here).require()[0].id)) is None:
        raise Refused("`loopdeck run` has not worked on this loop.")
    if number is None and prompt and drive.turns:
        number = drive.turns[-1].number
    if number is not None:
        if number not in (turn.number for turn in drive.turns):
            raise BadInput(f"There is no turn {number}. List them with: loopdeck turns")
        path = (state.prompt_path if prompt else state.output_path)(here, number)
        click.echo("\n".join(map(styled, path.read_text("utf-8", "replace").splitlines())))
    elif as_json:
        say_json([turn.model_dump(exclude={"mark"}) for turn in drive.turns])
    else:
        for turn in drive.turns:
            unended = "running" if turn in drive.running_turns else "cut short"
            took = duration(turn.ended - turn.started) if turn.ended else unended
            facts = " · ".join(filter(None, (took, turn.usage.describe(), turn.result)))
            click.echo(styled(f"{turn.number:>3}  {turn.agent:<8} {turn.subject:<12} {facts}"))


@click.command(cls=Command)
def prompts() -> None:
    """Copy the prompts of `run` into the project, to be edited."""
    from loopdeck.agents.run.prompting import FOLDER, copy_defaults

    copied = copy_defaults(Project.find(start(), within_repository=True))
    say(f"copied to {FOLDER}/: {', '.join(copied)}" if copied else f"all are already in {FOLDER}/")
