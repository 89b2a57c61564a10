"""Commands that connect an agent to the project."""

import gc
import os
from typing import TYPE_CHECKING

import click

from loopdeck.cli.common import Command, say, speaker, start, styled
from loopdeck.core.project import Project

if TYPE_CHECKING:
    from loopdeck.agents.install.installer import Outcome

agent_argument = click.argument(
    "agent", type=click.Choice(["claude", "codex", "gemini"], case_sensitive=False)
)


@click.command(cls=Command)
@agent_argument
def install(agent: str) -> None:
    """Connect an agent: add hooks and the MCP server to its settings here."""
    from loopdeck.agents.install import installer, trust_step
    from loopdeck.agents.install.clis import CLIS

    here = Project.find(start(), within_repository=True)
    outcome = installer.install(here, agent)
    verb = "installed" if outcome.changes else "already installed"
    _report(f"{verb} for {CLIS[agent].title} in {here.root}", outcome)
    click.echo(f"\n{styled('Your step:', bold=True)} {trust_step(agent)}")


@click.command(cls=Command)
@agent_argument
def uninstall(agent: str) -> None:
    """Take out of an agent's settings what install put there."""
    from loopdeck.agents.install import installer
    from loopdeck.agents.install.clis import CLIS
    from loopdeck.core.store.journal import require_operator

    here = Project.find(start(), within_repository=True)
    require_operator(speaker(here), "uninstall loopdeck")
    outcome = installer.uninstall(here, agent)
    verb = "uninstalled" if outcome.changes else "nothing to uninstall"
    _report(f"{verb} for {CLIS[agent].title} in {here.root}", outcome)


@click.command(cls=Command)
def mcp() -> None:
    """Serve the agent's commands as MCP tools, on stdio."""
    from loopdeck.agents.hooks.events import RUN_VARIABLE
    from loopdeck.agents.mcp.server import serve

    gc.freeze()
    gc.enable()
    # Under `run`, it may be started in a worktree, and the project is the one above.
    serve(Project.find(start(), within_repository=RUN_VARIABLE not in os.environ))


def _report(headline: str, outcome: "Outcome") -> None:
    say(headline)
    for name, change in outcome.changes.items():
        click.echo(f"  {change}  {name}")
    for note in outcome.notes:
        click.echo(styled(note, "yellow"))
