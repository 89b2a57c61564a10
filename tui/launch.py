"""Running the dashboard in a terminal, or taking its picture."""

import asyncio
import gc
import locale
import os
import signal
import sys
from collections.abc import Callable

from loopdeck.core.errors import BadInput
from loopdeck.core.preferences import Preferences, load_preferences
from loopdeck.core.project import Project
from loopdeck.themes import DEFAULT, SIXTEEN, load_theme
from loopdeck.tui import keymap
from loopdeck.tui.actions import DEFAULT_KEYS
from loopdeck.tui.app import Dashboard
from loopdeck.tui.own_driver import OwnDriver


def require_terminal(instead: str = "use: loopdeck status") -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput(f"The dashboard needs a terminal. In a script, {instead}")


def _preferences() -> Preferences:
    chosen = load_preferences()
    return chosen._replace(ascii=chosen.ascii or "utf" not in locale.getencoding().lower())


def check_preferences(theme: str) -> None:
    """For a caller that starts something before the dashboard would find the mistake."""
    chosen = load_preferences()
    load_theme(theme or chosen.theme or DEFAULT)
    keymap.use(DEFAULT_KEYS, chosen.keys)


def run_dashboard(
    project: Project,
    *,
    read_only: bool,
    theme: str,
    badge: str = "",
    on_hangup: Callable[[], object] = lambda: None,
    driver: OwnDriver | None = None,
) -> int:
    """Returns the exit status. With no `theme`, the person's own is used."""
    require_terminal()

    def hang_up(*_: object) -> None:
        # With the terminal gone, an orderly exit can wait for it for ever.
        try:
            on_hangup()
        finally:
            os._exit(128 + signal.SIGHUP)

    def when_ready() -> None:
        gc.freeze()  # what start-up made lives to the end, so no collection need visit it
        gc.enable()
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, app.exit)

    signal.signal(signal.SIGHUP, hang_up)
    app = Dashboard(
        project,
        read_only=read_only,
        theme=theme,
        preferences=_preferences(),
        badge=badge,
        on_ready=when_ready,
        driver=driver,
    )
    if app.console.color_system == "standard" and not (theme or app.no_color):
        app.use_theme(SIXTEEN)
    app.run()
    return app.return_code or 0


def take_screenshot(project: Project, size: tuple[int, int], theme: str) -> str:
    """The dashboard as SVG. Writes nothing to the project."""

    async def shoot() -> str:
        app = Dashboard(project, theme=theme)
        app.feed.read_only = True
        async with app.run_test(size=size) as pilot:
            await app.caught_up()
            await pilot.pause()
            return app.export_screenshot(simplify=True)

    return asyncio.run(shoot())
