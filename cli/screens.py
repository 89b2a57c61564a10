"""Commands that show the dashboard."""

import re
from pathlib import Path

import click

from loopdeck.cli.common import Command, project, say, start
from loopdeck.core.errors import BadInput

read_only_option = click.option(
    "--read-only", is_flag=True, help="Only watch: change and write nothing."
)
theme_option = click.option("--theme", metavar="NAME", help="dark (the default) or light.")


def chosen_theme(name: str | None) -> str:
    """The option counts before a command's name as well as after it."""
    from loopdeck.themes import DEFAULT, load_theme

    earlier = click.get_current_context().find_root().params.get("theme")
    return load_theme(name or earlier or DEFAULT).name


def show(path: Path, *, read_only: bool, theme: str | None) -> int:
    from loopdeck.cli.dashboard import open_dashboard

    read_only = read_only or click.get_current_context().find_root().params["read_only"]
    return open_dashboard(start() / path, read_only=read_only, theme=chosen_theme(theme))


@click.command(cls=Command)
@click.argument("path", type=click.Path(path_type=Path), default=".")
@read_only_option
@theme_option
def dashboard(path: Path, read_only: bool, theme: str | None) -> int:
    """Open the dashboard on a project or a state file."""
    return show(path, read_only=read_only, theme=theme)


@click.command()
@theme_option
@click.option("--speed", type=click.FloatRange(0.1, 1000), default=1, help="2 is twice as fast.")
def demo(theme: str | None, speed: float) -> int:
    """Watch a scripted agent work on a scratch project."""
    from loopdeck.agents.demo.session import Demo
    from loopdeck.tui.launch import require_terminal, run_dashboard

    theme = chosen_theme(theme)
    require_terminal()
    with Demo(speed) as session:
        return run_dashboard(
            session.project,
            read_only=False,
            theme=theme,
            badge="demo: the agent is scripted",
            on_hangup=session.close,
        )


@click.command(cls=Command)
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--size", default="120x36", show_default=True, metavar="COLUMNSxROWS")
@theme_option
def screenshot(out: Path, size: str, theme: str | None) -> None:
    """Save a picture of the dashboard as SVG."""
    if out.suffix.lower() != ".svg":
        raise BadInput(f"The picture is an SVG, so name it {out.stem or 'OUT'}.svg.")
    if not (match := re.fullmatch(r"([1-9]\d{0,2})[x×]([1-9]\d{0,2})", size)):
        raise BadInput(f"--size is columns by rows, each under 1000, such as 120x36; not {size}.")
    from loopdeck.tui.launch import take_screenshot

    picture = take_screenshot(project(), (int(match[1]), int(match[2])), chosen_theme(theme))
    out.write_text(picture, encoding="utf-8")
    say(f"saved {out}")
