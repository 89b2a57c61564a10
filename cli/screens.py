"""Commands that show the dashboard."""

import re
from pathlib import Path

import click

from loopdeck.cli.common import Command, project, say, start, styled
from loopdeck.core.errors import BadInput

read_only_option = click.option(
    "--read-only", is_flag=True, help="Only watch: change and write nothing."
)
theme_option = click.option("--theme", metavar="NAME", help="A theme: see `loopdeck themes`.")


def chosen_theme(name: str | None) -> str:
    """The option counts before a command's name as well as after it."""
    from loopdeck.themes import load_theme

    earlier = click.get_current_context().find_root().params.get("theme")
    return load_theme(name or earlier).name if name or earlier else ""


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
@click.option("--still", is_flag=True, help="From the state file alone: the same on any day.")
@theme_option
def screenshot(out: Path, size: str, still: bool, theme: str | None) -> None:
    """Save a picture of the dashboard as SVG."""
    if out.suffix.lower() != ".svg":
        raise BadInput(f"The picture is an SVG, so name it {out.stem or 'OUT'}.svg.")
    if not (match := re.fullmatch(r"([1-9]\d{0,2})[x×]([1-9]\d{0,2})", size)):
        raise BadInput(f"--size is columns by rows, each under 1000, such as 120x36; not {size}.")
    from loopdeck.themes import DEFAULT
    from loopdeck.tui.launch import take_screenshot
    from loopdeck.tui.still import still_picture

    how = (int(match[1]), int(match[2])), chosen_theme(theme) or DEFAULT
    picture = still_picture(project().state, *how) if still else take_screenshot(project(), *how)
    out.write_text(picture, encoding="utf-8")
    say(f"saved {out}")


@click.command()
def themes() -> None:
    """List the themes, your own among them."""
    from loopdeck.themes import theme_names

    click.echo("\n".join(map(styled, theme_names())))


@click.command()
def keys() -> None:
    """Print the keys, as the [keys] table of your config.toml would set them."""
    import json

    from loopdeck.core.preferences import config_path, load_preferences
    from loopdeck.tui import keymap
    from loopdeck.tui.actions import ACTIONS, DEFAULT_KEYS

    chosen = keymap.use(DEFAULT_KEYS, load_preferences().keys)
    click.echo(f"# {config_path()}\n[keys]")
    for id, action in ACTIONS.items():
        click.echo(f"{f'{id} = {json.dumps(chosen[id])}':<40}# {action.help}")
