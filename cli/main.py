"""The commands, gathered. Each imports what it needs when it runs."""

from collections import UserDict
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from loopdeck.cli import screens
from loopdeck.cli.common import Group, start
from loopdeck.core.errors import BadInput
from loopdeck.core.text import suggestion

# Each is `module.name`.
_SECTIONS = {
    "Start": "screens.demo connect.install run.run loop.init importing.import",
    "Look": "reading.status reading.log history.diff run.turns history.archive history.report "
    "screens.screenshot",
    "Control": "agents.stop agents.pause agents.say loop.resume agents.wrap",
    "The loop": "verify.verify loop.advance loop.phase tasks.task issues.issue loop.accept "
    "loop.name loop.restore",
    "Set up": "doctor.doctor connect.uninstall connect.mcp run.prompts screens.themes screens.keys "
    "ci.schema ci.completion",
}


def _entries(section: str) -> dict[str, str]:
    """Modules by the name of a command."""
    return {name: module for module, name in (entry.split(".") for entry in section.split())}


class _Commands(UserDict[str, Any]):
    """Only the module of the command that runs is imported."""

    def __getitem__(self, name: str) -> click.Command:
        found = vars(import_module(f"loopdeck.cli.{self.data[name]}")).values()
        return next(each for each in found if isinstance(each, click.Command) and each.name == name)


class _Main(Group):
    """`loopdeck [PATH]` opens the dashboard, so anything that is no command goes to that."""

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        word = args[0]
        if word in self.commands:
            return super().resolve_command(ctx, args)
        if not word.startswith("-") and "/" not in word and not (start() / word).exists():
            hint = suggestion(word, self.commands) or " See: loopdeck --help"
            raise BadInput(f"'{word}' is neither a command nor a path.{hint}")
        return "", screens.dashboard, args

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in _SECTIONS.items():
            names = _entries(section)
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{name:<10}", self.commands[name].get_short_help_str(80)) for name in names]
                )


@click.group(
    cls=_Main,
    commands=_Commands(_entries(" ".join(_SECTIONS.values()))),
    invoke_without_command=True,
    subcommand_metavar="[PATH | COMMAND ...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@screens.read_only_option
@screens.theme_option
@click.version_option(package_name="loopdeck", message="loopdeck %(version)s")
@click.pass_context
def main(context: click.Context, read_only: bool, theme: str | None) -> int | None:
    """Supervise a coding agent.

    With no command, opens the dashboard on PATH: a project or a state file, by default the
    project around the working directory.
    """
    if context.invoked_subcommand is None:
        return screens.show(Path(), read_only=read_only, theme=theme)
    if read_only and context.invoked_subcommand:
        raise click.UsageError("--read-only is for the dashboard, not for commands.")
    return None


def invoke(arguments: list[str]) -> int:
    try:
        status: int | None = main(arguments, prog_name="loopdeck", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "loopdeck"
        raise BadInput(f"{error.format_message()}\nSee: {command.strip()} --help") from None
    except click.Abort:
        raise KeyboardInterrupt from None
    return status or 0
