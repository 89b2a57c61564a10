"""Keys that open a sheet."""

import asyncio
from dataclasses import replace
from functools import partial

from loopdeck.core.drive.state import AgentTurn, Drive
from loopdeck.core.errors import Refused
from loopdeck.core.history.archive import archived_view, list_archive
from loopdeck.core.history.diffs import diff_of
from loopdeck.core.loop.records import LoopTask
from loopdeck.core.verify.proof import Proof
from loopdeck.core.view import ShownCheck
from loopdeck.tui.app import Dashboard
from loopdeck.tui.details import describe_loop, describe_selection
from loopdeck.tui.help import help_rows
from loopdeck.tui.past import ArchiveSheet, DiffSheet
from loopdeck.tui.sheets import HistorySheet, LogSheet, SubjectSheet, TextSheet
from loopdeck.tui.turn_sheets import OutputSheet, PromptSheet, TurnSheet, TurnsSheet


async def details(app: Dashboard) -> None:
    view = app.view
    if isinstance(app.stage, TurnsSheet):
        await _open_turn(app, prompt=False)
        return
    if isinstance(listing := app.stage, ArchiveSheet) and listing.page.selected:
        await _open_archived(app, listing.page.selected.name)
        return
    if isinstance(sheet := app.stage, HistorySheet) and sheet.page.selected:
        shown = ShownCheck.most_telling(view.project, sheet.page.selected)
        await app.open_sheet(LogSheet(shown, view, live=False), over=(HistorySheet,))
        return
    deck = app.deck
    panel, gate = deck.panel, deck.gates.selected
    if app.close_sheet():
        return
    if panel.selected is None:
        raise Refused("There is nothing here to show.")
    if panel.subject is not None:
        await app.open_sheet(SubjectSheet(panel.subject))
    elif panel is deck.batches:
        deck.batches.toggle_fold()
    elif panel is deck.gates and gate and gate.shown:
        await app.open_sheet(LogSheet(gate.shown, view, live=True))
    else:
        details = describe_selection(panel, view, deck.clock)
        await app.open_sheet(TextSheet(lambda view: details))


async def history(app: Dashboard) -> None:
    if not app.view.runs:
        raise Refused("The gates have not been run in this loop.")
    await app.open_sheet(HistorySheet(app.deck.clock))


async def changes(app: Dashboard) -> None:
    view, task = app.view, app.stage.panel.subject
    if view.loop is None:
        raise Refused("There is no loop yet.")
    # From a task's diff, the same key goes on to the whole loop's.
    id = task.id if isinstance(task, LoopTask) else None
    diff = await asyncio.to_thread(diff_of, view, id)
    await app.open_sheet(DiffSheet(diff, id, view.project.root))


async def archive(app: Dashboard) -> None:
    if not (loops := await asyncio.to_thread(list_archive, app.feed.project)):
        raise Refused("No loop has been archived yet.")
    await app.open_sheet(ArchiveSheet(loops, app.deck.clock))


async def _open_archived(app: Dashboard, name: str) -> None:
    view = await asyncio.to_thread(archived_view, app.feed.project, name)
    app.close_sheet()
    if app.in_archive:
        app.leave_archive()
    # On the screen, no proof would mean that one is on its way.
    await app.enter_archive(replace(view, proof=view.proof or Proof.NONE), view.when)


def _turn_in_question(app: Dashboard) -> tuple[AgentTurn, Drive]:
    """The one that is open or selected, else the selected task's latest, else the latest."""
    stage, drive = app.stage, app.view.drive
    if drive is None or not drive.turns:
        raise Refused("There are no turns: `loopdeck run` has not started an agent here.")
    if isinstance(stage, TurnSheet):
        return stage.turn, drive
    if isinstance(stage, TurnsSheet):
        if stage.page.selected is None:
            raise Refused("There is nothing here to show.")
        return stage.page.selected, drive
    task = stage.panel.subject
    own = [turn for turn in drive.turns if isinstance(task, LoopTask) and turn.task == task.id]
    return (own or drive.turns)[-1], drive


async def turns(app: Dashboard) -> None:
    if isinstance(app.stage, TurnsSheet):
        app.close_sheet()
        return
    turn, drive = _turn_in_question(app)
    await app.open_sheet(TurnsSheet(drive, turn.number, app.deck.clock))


async def prompt(app: Dashboard) -> None:
    await _open_turn(app, prompt=not isinstance(app.stage, PromptSheet))


async def _open_turn(app: Dashboard, *, prompt: bool) -> None:
    turn, _ = _turn_in_question(app)
    if app.in_archive:
        raise Refused("Prompts and output are not archived.")
    app.feed.opened_turn = turn.number
    await app.look_again()
    sheet = PromptSheet(turn) if prompt else OutputSheet(turn, app.view, app.deck.clock)
    await app.open_sheet(sheet, turn.number, over=(TurnsSheet,))


async def diagnose(app: Dashboard) -> None:
    if app.view.loop is None:
        raise Refused("There is no loop yet.")
    await app.open_sheet(TextSheet(describe_loop))


async def help(app: Dashboard) -> None:
    if app.stage.panel.heading() == "Help":
        app.close_sheet()
        return
    rows = partial(help_rows, read_only=app.read_only)
    await app.open_sheet(TextSheet(lambda view: ("Help", rows), widest=112))
