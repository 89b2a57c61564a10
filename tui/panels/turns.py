"""The agent's turns under `loopdeck run`, the latest first."""

from loopdeck.core.clock import Clock
from loopdeck.core.drive.state import AgentTurn, Drive
from loopdeck.core.text import matches
from loopdeck.tui.panel import Panel
from loopdeck.tui.rows import Row, fit, key_hints, width_of
from loopdeck.tui.turn_rows import terse_usage, turn_mark, turn_result, turn_time

_WIDEST_NAME = 16
_TIME, _USAGE = 7, 15  # columns
_WITH_START = 90  # the width from which a turn's start is shown


class TurnList(Panel[AgentTurn]):
    NAME = "Turns"
    FILTER_HINT = "words from a subject, an agent or a result"

    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self._clock = clock
        self._drive = Drive()
        self._subject_width = self._agent_width = 0

    def fill(self, drive: Drive) -> None:
        self._drive = drive
        self._subject_width = _widest("subject", *(turn.subject for turn in drive.turns))
        self._agent_width = _widest("agent", *(turn.agent for turn in drive.turns))
        self.rebuild()
        self.redraw()

    def select(self, number: int) -> None:
        self.cursor = next((n for n, turn in enumerate(self.items) if turn.number == number), 0)

    def rebuild(self) -> None:
        words = self.query_text.lower().split()
        turns = reversed(self._drive.turns)
        found = [t for t in turns if matches(words, f"{t.subject} {t.agent} {t.result}")]
        self.set_items(found, lambda turn: turn.number)

    def height_at(self, width: int) -> int:
        return len(self._drive.turns) + 3

    def titles(self) -> list[Row]:
        usage = self._drive.usage.describe()
        return [[(usage, "muted")] if usage else [], []]

    def hints(self) -> list[Row]:
        return [key_hints(("details", "log"), ("prompt", "prompt"), ("back", "close"))]

    def above(self, width: int) -> list[Row]:
        names = ("subject", "agent", "began", "time", "usage")
        return [[("      #  ", "muted"), *self._cells(*names, "muted", width - 2)]]

    def draw_item(self, item: AgentTurn, width: int) -> Row:
        drive, clock = self._drive, self._clock
        facts = clock.format(item.started), turn_time(item, drive, clock.now())
        return [
            turn_mark(item, drive),
            (f" {item.number:>4}  ", "muted"),
            *self._cells(item.subject, item.agent, *facts, terse_usage(item.usage), "", width),
            turn_result(item, drive),
        ]

    def _cells(
        self, subject: str, agent: str, began: str, time: str, usage: str, style: str, width: int
    ) -> Row:
        start = f"  {began:<8}" * (width >= _WITH_START)
        return [
            *fit([(subject, style)], self._subject_width),
            ("  ", ""),
            *fit([(agent, "muted")], self._agent_width),
            (f"{start}  {time:>{_TIME}} {usage:>{_USAGE}}  ", "muted"),
        ]


def _widest(*names: str) -> int:
    return min(max(width_of([(name, "")]) for name in names), _WIDEST_NAME)
