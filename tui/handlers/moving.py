"""Keys that move within and between the panels."""

import sys

from loopdeck.core.errors import Refused
from loopdeck.tui.app import Dashboard
from loopdeck.tui.arrangement import ACTIVITY, BATCHES, GATES, ISSUES


def down(app: Dashboard) -> None:
    app.stage.panel.move(1)


def up(app: Dashboard) -> None:
    app.stage.panel.move(-1)


def page_down(app: Dashboard) -> None:
    app.stage.panel.move(pages=1)


def page_up(app: Dashboard) -> None:
    app.stage.panel.move(pages=-1)


def first(app: Dashboard) -> None:
    app.stage.panel.move(-sys.maxsize)


def last(app: Dashboard) -> None:
    app.stage.panel.move(sys.maxsize)


def left(app: Dashboard) -> None:
    app.stage.panel.sideways(-1)


def right(app: Dashboard) -> None:
    app.stage.panel.sideways(1)


def fold(app: Dashboard) -> None:
    if app.stage.panel is app.deck.batches:
        app.deck.batches.toggle_fold()
    else:
        page_down(app)


def sort(app: Dashboard) -> None:
    show_issues(app)
    app.deck.issues.sort_by()


async def filter(app: Dashboard) -> None:
    if app.stage is app.deck and app.view.loop is None:
        raise Refused("There is nothing to filter yet.")
    await app.stage.begin_filter()


def _focus(app: Dashboard, position: int) -> None:
    app.close_sheet()
    app.deck.focus_panel(position)


def next_panel(app: Dashboard) -> None:
    _focus(app, app.deck.current + 1)


def previous_panel(app: Dashboard) -> None:
    _focus(app, app.deck.current - 1)


def show_batches(app: Dashboard) -> None:
    _focus(app, BATCHES)


def show_gates(app: Dashboard) -> None:
    _focus(app, GATES)


def show_issues(app: Dashboard) -> None:
    _focus(app, ISSUES)


def show_activity(app: Dashboard) -> None:
    _focus(app, ACTIVITY)


def zoom(app: Dashboard) -> None:
    app.close_sheet()
    app.deck.toggle_zoom()


def back(app: Dashboard) -> None:
    if app.stage.panel.query_text:
        app.stage.panel.set_filter("")
    elif app.stage is not app.deck:
        app.feed.opened_turn = None
        app.pop_screen()
    elif app.deck.zoomed:
        app.deck.toggle_zoom()
    elif app.in_archive:
        app.leave_archive()
    app.clear_notifications()
