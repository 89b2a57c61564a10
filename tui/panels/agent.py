"""What the agents of `loopdeck run` are printing, or the design while its plan awaits approval."""

from pathlib import Path

from loopdeck.core.drive.state import AgentTurn, Drive
from loopdeck.core.text import count
from loopdeck.core.verify.logs import Log
from loopdeck.core.view import View
from loopdeck.tui.log_lines import log_row
from loopdeck.tui.panel import ViewPanel
from loopdeck.tui.rows import Row, clip, fit, key_hints, paragraph, spread, width_of
from loopdeck.tui.turn_rows import terse_usage, turn_mark, turn_title

_LEAST_SHARE = 3  # rows that are worth a rule of their own


class AgentOutput(ViewPanel[Row]):
    """It never has the keys: it borrows the place of a panel that does not have them."""

    HAS_CURSOR = False

    displaced = ("", "")  # the key and name of that panel

    @property
    def has_news(self) -> bool:
        drive = self.view.drive
        if drive is None or drive.ending:
            return False
        return bool(drive.design if self.view.awaits_approval else drive.turns)

    def shown_part(self, view: View) -> object:
        return None  # the rows depend on the size, so they are made as they are drawn

    def heading(self) -> str:
        return "Design" if self.view.awaits_approval else "Agent"

    def titles(self) -> list[Row]:
        drive = self.view.drive
        if drive is None or self.view.awaits_approval or not (turns := self.view.current_turns):
            return [[]]
        if len(turns) > 1:
            return [[(f"{count(len(turns), 'turn')} at once", "muted")]]
        title = turn_title(turns[0], drive, self.clock.now())
        return [title, title[:2]]

    def shows_hints(self) -> bool:
        return True

    def hints(self) -> list[Row]:
        more = ("diagnose", "all of it") if self.view.awaits_approval else ("turns", "whole log")
        return [key_hints(more, self.displaced), key_hints(more)]

    def when_empty(self, width: int) -> list[Row]:
        return [[("No output yet", "muted")]]

    def draw(self, width: int, height: int) -> list[Row]:
        drive = self.view.drive
        self.items = self._lay_out(drive, width - 4, height - 2) if drive and height > 2 else []
        return super().draw(width, height)

    def draw_item(self, item: Row, width: int) -> Row:
        return item

    def _lay_out(self, drive: Drive, width: int, height: int) -> list[Row]:
        if self.view.awaits_approval:
            return paragraph(drive.design, "", width)
        turns = self.view.current_turns
        if len(turns) == 1:
            return self._tail(turns[0], width, height)
        if height < _LEAST_SHARE * len(turns):
            return _line_each(turns, drive, width, height)
        rows: list[Row] = []
        for place, turn in enumerate(turns):
            share = (height - len(rows)) // (len(turns) - place) - 1
            title = clip(turn_title(turn, drive, self.clock.now()), width - 1)
            tail = [[("  ", ""), *row] for row in self._tail(turn, width - 2, share)]
            rows += [fit([*title, (" ", "")], width, ("─", "border")), *tail]
            rows += [[]] * (share - len(tail))
        return rows

    def _tail(self, turn: AgentTurn, width: int, height: int) -> list[Row]:
        log = self.view.outputs.get(turn.number)
        return _last_rows(log, self.view.project.root, width, height) if log else []


def _last_rows(log: Log, root: Path, width: int, height: int) -> list[Row]:
    """Wrapped, since an agent writes in paragraphs, and without its empty lines."""
    rows: list[Row] = []
    for number in reversed(range(max(log.size - 3 * height, 0), log.size)):
        if len(rows) >= height:
            break
        text = "".join(text for text, _ in log_row(log.line(number), root))
        rows[:0] = paragraph(text.rstrip(), "", width)
    return rows[-height:]


def _line_each(turns: list[AgentTurn], drive: Drive, width: int, height: int) -> list[Row]:
    shown = turns if len(turns) <= height else turns[: height - 1]
    column = min(max((width_of([(turn.subject, "")]) for turn in shown), default=0), 14)
    rows = []
    for turn in shown:
        name = [turn_mark(turn, drive), (" ", ""), *fit([(turn.subject, "bold")], column)]
        usage: Row = [(f" {terse_usage(turn.usage)}", "muted")] if width >= 60 else []
        rows.append(spread([*name, (f"  {turn.last_line}", "")], usage, width))
    if hidden := len(turns) - len(shown):
        rows.append([(f"  and {hidden} more", "muted")])
    return rows
