"""The list of the agent's turns, and one turn's output or prompt."""

from functools import partial
from typing import Any

from loopdeck.core.clock import Clock
from loopdeck.core.drive.state import AgentTurn, Drive
from loopdeck.core.view import View
from loopdeck.tui.panel import Panel
from loopdeck.tui.panels.pager import Page, ProsePage
from loopdeck.tui.panels.turns import TurnList
from loopdeck.tui.rows import Row, key_hints, paragraph
from loopdeck.tui.sheets import Sheet
from loopdeck.tui.turn_rows import turn_title


class TurnsSheet(Sheet):
    def __init__(self, drive: Drive, selected: int, clock: Clock) -> None:
        self.page = TurnList(clock)
        super().__init__(self.page, widest=120)
        self.page.fill(drive)
        self.page.select(selected)

    def show(self, view: View) -> None:
        self.page.fill(view.drive or Drive())
        self.board.rearrange()

    def tick(self) -> None:
        self.page.redraw()


class TurnSheet(Sheet):
    """About the turn that the feed has been asked to open."""

    def __init__(self, turn: AgentTurn, page: Panel[Any], widest: int) -> None:
        super().__init__(page, widest)
        self.turn = turn


class OutputSheet(TurnSheet):
    def __init__(self, turn: AgentTurn, view: View, clock: Clock) -> None:
        self.page = ProsePage(f"Turn {turn.number}", view.project.root)
        super().__init__(turn, self.page, widest=240)
        self._view, self._clock = view, clock

    def show(self, view: View) -> None:
        self._view, drive, number = view, view.drive or Drive(), self.turn.number
        self.turn = turn = next((t for t in drive.turns if t.number == number), self.turn)
        result: Row = [(f" · {turn.result}", "error")] if turn.result else []
        title = turn_title(turn, drive, self._clock.now())
        self.page.fill([*title, *result], view.outputs.get(number))

    def tick(self) -> None:
        self.show(self._view)


class PromptSheet(TurnSheet):
    def __init__(self, turn: AgentTurn) -> None:
        self.page = Page()
        super().__init__(turn, self.page, widest=110)
        self.page.keys = [key_hints(("prompt", "log"), ("filter", "search"), ("back", "close"))]
        self._shown: object = self  # nothing yet

    def show(self, view: View) -> None:
        if view.prompt != self._shown:  # a long prompt is not laid out again for every view
            self._shown = view.prompt
            heading = f"Prompt of turn {self.turn.number}: {self.turn.subject}"
            self.page.fill(heading, partial(_prompt_rows, view.prompt))
            self.board.rearrange()


def _prompt_rows(prompt: str | None, width: int) -> list[Row]:
    if prompt is None:
        return [[("This prompt is no longer kept.", "muted")]]
    return [row for line in prompt.splitlines() for row in paragraph(line, "", width) or [[]]]
