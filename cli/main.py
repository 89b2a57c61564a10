"""The commands, gathered. Each imports what it needs when it runs, so the others cost nothing."""

from pathlib import Path

import click

from loopdeck.cli import agents, connect, doctor, issues, loop, reading, run, screens, tasks, verify
from loopdeck.cli.common import Group, start
from loopdeck.core.errors import BadInput
from loopdeck.core.text import suggestion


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


@click.group(
    cls=_Main,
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


for _command in (
    *(screens.demo, run.run, run.turns, run.prompts),
    *(loop.init, reading.status, loop.advance, loop.phase, tasks.task, issues.issue),
    *(verify.verify, loop.accept, agents.stop, agents.pause, agents.steer, loop.resume),
    *(agents.wrap, reading.log, loop.name_loop, loop.restore),
    *(connect.install, connect.uninstall, connect.mcp, doctor.doctor, screens.screenshot),
):
    main.add_command(_command)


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
