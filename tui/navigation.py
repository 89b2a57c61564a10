"""What each action that only looks does."""

import asyncio
import sys
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from loopdeck.core.drive.state import AgentTurn, Drive
from loopdeck.core.errors import Refused
from loopdeck.core.loop.records import LoopTask
from loopdeck.core.preferences import remember_theme
from loopdeck.core.verify.proof import Proof
from loopdeck.core.view import ShownCheck
from loopdeck.themes import theme_names
from loopdeck.tui.arrangement import ACTIVITY, BATCHES, GATES, ISSUES

if TYPE_CHECKING:
    from loopdeck.tui.app import Dashboard
    from loopdeck.tui.sheets import Sheet


class Navigation:
    def __init__(self, app: "Dashboard") -> None:
        self.app = app
        self._tried_theme = ""

    # Within a panel

    def down(self) -> None:
        self.app.stage.panel.move(1)

    def up(self) -> None:
        self.app.stage.panel.move(-1)

    def page_down(self) -> None:
        self.app.stage.panel.move(pages=1)

    def page_up(self) -> None:
        self.app.stage.panel.move(pages=-1)

    def first(self) -> None:
        self.app.stage.panel.move(-sys.maxsize)

    def last(self) -> None:
        self.app.stage.panel.move(sys.maxsize)

    def left(self) -> None:
        self.app.stage.panel.sideways(-1)

    def right(self) -> None:
        self.app.stage.panel.sideways(1)

    def fold(self) -> None:
        if self.app.stage.panel is self.app.deck.batches:
            self.app.deck.batches.toggle_fold()
        else:
            self.page_down()

    def sort(self) -> None:
        self.show_issues()
        self.app.deck.issues.sort_by()

    async def filter(self) -> None:
        if self.app.stage is self.app.deck and self.app.view.loop is None:
            raise Refused("There is nothing to filter yet.")
        await self.app.stage.begin_filter()

    # Between panels

    def _focus(self, position: int) -> None:
        self._close_sheet()
        self.app.deck.focus_panel(position)

    def next_panel(self) -> None:
        self._focus(self.app.deck.current + 1)

    def previous_panel(self) -> None:
        self._focus(self.app.deck.current - 1)

    def show_batches(self) -> None:
        self._focus(BATCHES)

    def show_gates(self) -> None:
        self._focus(GATES)

    def show_issues(self) -> None:
        self._focus(ISSUES)

    def show_activity(self) -> None:
        self._focus(ACTIVITY)

    def zoom(self) -> None:
        self._close_sheet()
        self.app.deck.toggle_zoom()

    # Sheets

    def _close_sheet(self, next_turn: int | None = None) -> bool:
        self.app.feed.opened_turn = next_turn
        if is_open := self.app.stage is not self.app.deck:
            self.app.pop_screen()
        return is_open

    async def _open(self, sheet: "Sheet", turn: int | None = None) -> None:
        self._close_sheet(turn)
        await self.app.push_screen(sheet)
        sheet.show(self.app.view)

    async def details(self) -> None:
        from loopdeck.tui.details import describe_selection
        from loopdeck.tui.past import ArchiveSheet
        from loopdeck.tui.sheets import HistorySheet, LogSheet, SubjectSheet, TextSheet
        from loopdeck.tui.turn_sheets import TurnsSheet

        view = self.app.view
        if isinstance(self.app.stage, TurnsSheet):
            await self._open_turn(prompt=False)
            return
        if isinstance(listing := self.app.stage, ArchiveSheet) and listing.page.selected:
            await self._open_archived(listing.page.selected.name)
            return
        if isinstance(sheet := self.app.stage, HistorySheet) and sheet.page.selected:
            shown = ShownCheck.most_telling(view.project, sheet.page.selected)
            await self._open(LogSheet(shown, view, live=False))
            return
        deck = self.app.deck
        panel, gate = deck.panel, deck.gates.selected
        if self._close_sheet():
            return
        if panel.selected is None:
            raise Refused("There is nothing here to show.")
        if panel.subject is not None:
            await self._open(SubjectSheet(panel.subject))
        elif panel is deck.batches:
            deck.batches.toggle_fold()
        elif panel is deck.gates and gate and gate.shown:
            await self._open(LogSheet(gate.shown, view, live=True))
        else:
            details = describe_selection(panel, view, deck.clock)
            await self._open(TextSheet(lambda view: details))

    async def history(self) -> None:
        from loopdeck.tui.sheets import HistorySheet

        if not self.app.view.runs:
            raise Refused("The gates have not been run in this loop.")
        await self._open(HistorySheet(self.app.deck.clock))

    async def changes(self) -> None:
        from loopdeck.core.history.diffs import diff_of
        from loopdeck.tui.past import DiffSheet

        view, task = self.app.view, self.app.stage.panel.subject
        if view.loop is None:
            raise Refused("There is no loop yet.")
        # From a task's diff, the same key goes on to the whole loop's.
        id = task.id if isinstance(task, LoopTask) else None
        diff = await asyncio.to_thread(diff_of, view, id)
        await self._open(DiffSheet(diff, id, view.project.root))

    async def archive(self) -> None:
        from loopdeck.core.history.archive import list_archive
        from loopdeck.tui.past import ArchiveSheet

        if not (loops := await asyncio.to_thread(list_archive, self.app.feed.project)):
            raise Refused("No loop has been archived yet.")
        await self._open(ArchiveSheet(loops, self.app.deck.clock))

    async def _open_archived(self, name: str) -> None:
        from loopdeck.core.history.archive import archived_view

        view = await asyncio.to_thread(archived_view, self.app.feed.project, name)
        self._close_sheet()
        if self.app.in_archive:
            self.app.leave_archive()
        # On the screen, no proof would mean that one is on its way.
        await self.app.enter_archive(replace(view, proof=view.proof or Proof.NONE), view.when)

    def _turn_in_question(self) -> tuple[AgentTurn, Drive]:
        """The one that is open or selected, else the selected task's latest, else the latest."""
        from loopdeck.tui.turn_sheets import TurnSheet, TurnsSheet

        stage, drive = self.app.stage, self.app.view.drive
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

    async def turns(self) -> None:
        from loopdeck.tui.turn_sheets import TurnsSheet

        if isinstance(self.app.stage, TurnsSheet):
            self._close_sheet()
            return
        turn, drive = self._turn_in_question()
        await self._open(TurnsSheet(drive, turn.number, self.app.deck.clock))

    async def prompt(self) -> None:
        from loopdeck.tui.turn_sheets import PromptSheet

        await self._open_turn(prompt=not isinstance(self.app.stage, PromptSheet))

    async def _open_turn(self, *, prompt: bool) -> None:
        from loopdeck.tui.turn_sheets import OutputSheet, PromptSheet

        app, (turn, _) = self.app, self._turn_in_question()
        if app.in_archive:
            raise Refused("Prompts and output are not archived.")
        app.feed.opened_turn = turn.number
        await app.look_again()
        sheet = PromptSheet(turn) if prompt else OutputSheet(turn, app.view, app.deck.clock)
        await self._open(sheet, turn.number)

    async def diagnose(self) -> None:
        from loopdeck.tui.details import describe_loop
        from loopdeck.tui.sheets import TextSheet

        if self.app.view.loop is None:
            raise Refused("There is no loop yet.")
        await self._open(TextSheet(describe_loop))

    async def help(self) -> None:
        from loopdeck.tui.help import help_rows
        from loopdeck.tui.sheets import TextSheet

        if self.app.stage.panel.heading() == "Help":
            self._close_sheet()
            return
        rows = partial(help_rows, read_only=self.app.read_only)
        await self._open(TextSheet(lambda view: ("Help", rows), widest=112))

    def back(self) -> None:
        if self.app.stage.panel.query_text:
            self.app.stage.panel.set_filter("")
        elif not self._close_sheet():
            if self.app.deck.zoomed:
                self.app.deck.toggle_zoom()
            elif self.app.in_archive:
                self.app.leave_archive()
        self.app.clear_notifications()

    # The app

    async def theme(self) -> None:
        names = theme_names()
        # Counted apart from the theme in use, so that a broken one can be passed.
        last = self._tried_theme or self.app.theme
        place = names.index(last) + 1 if last in names else 0
        name = self._tried_theme = names[place % len(names)]
        self.app.use_theme(name)
        self.app.tell(f"Theme: {name}")
        if not (self.app.read_only or self.app.feed.read_only):
            await asyncio.to_thread(remember_theme, name)

    async def palette(self) -> None:
        from textual.command import CommandPalette

        from loopdeck.tui.palette import ActionProvider

        await self.app.push_screen(CommandPalette([ActionProvider], placeholder="Find an action"))

    async def quit(self) -> None:
        if self._close_sheet() or self.app.leaving:
            return
        if self.app.in_archive:
            self.app.leave_archive()
        elif (driver := self.app.driver) and driver.running:
            from loopdeck.tui.quitting import QuitMenu

            await self.app.push_screen(QuitMenu(self.app, driver))
        else:
            self.app.exit()
