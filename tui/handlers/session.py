"""Keys for the dashboard itself."""

import asyncio

from textual.command import CommandPalette

from loopdeck.core.preferences import remember_theme
from loopdeck.themes import theme_names
from loopdeck.tui.app import Dashboard
from loopdeck.tui.palette import ActionProvider
from loopdeck.tui.quitting import QuitMenu


async def theme(app: Dashboard) -> None:
    names = theme_names()
    # Counted apart from the theme in use, so that a broken one can be passed.
    last = app.tried_theme or app.theme
    place = names.index(last) + 1 if last in names else 0
    name = app.tried_theme = names[place % len(names)]
    app.use_theme(name)
    app.tell(f"Theme: {name}")
    if not (app.read_only or app.feed.read_only):
        await asyncio.to_thread(remember_theme, name)


async def palette(app: Dashboard) -> None:
    await app.push_screen(CommandPalette([ActionProvider], placeholder="Find an action"))


async def quit(app: Dashboard) -> None:
    if app.close_sheet() or app.leaving:
        return
    if app.in_archive:
        app.leave_archive()
    elif (driver := app.driver) and driver.running:
        await app.push_screen(QuitMenu(app, driver))
    else:
        app.exit()
