"""`loopdeck schema` and `loopdeck completion`: what other tools need to know about loopdeck."""

import click

from loopdeck.cli.common import Command, say_json
from loopdeck.cli.entry import COMPLETE


@click.command(cls=Command)
@click.argument("name", type=click.Choice(["state", "settings"]), required=False)
def schema(name: str | None) -> None:
    """Print the JSON Schema of the state file or of loopdeck.toml.

    With no argument, prints both, keyed by name.
    """
    from loopdeck.core.schemas import settings_schema, state_schema

    both = {"state": state_schema(), "settings": settings_schema()}
    say_json(both[name] if name else both)


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes a shell complete loopdeck's commands."""
    from click.shell_completion import shell_complete

    shell_complete(context.find_root().command, {}, "loopdeck", COMPLETE, f"{shell}_source")
