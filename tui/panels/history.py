"""Every run of the gates in this loop, the latest first."""

from collections.abc import Sequence

from loopdeck.core.clock import Clock
from loopdeck.core.text import duration, matches, some
from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.runs import CheckState, Run
from loopdeck.tui.marks import CHECK, run_mark
from loopdeck.tui.panel import Panel
from loopdeck.tui.rows import Row, fit, key_hints

_WORST_FIRST = (CheckState.FAILED, CheckState.RUNNING, CheckState.CANCELLED, CheckState.NOT_RUN)
_CELL = 8


class RunHistory(Panel[Run]):
    NAME = "Runs of the gates"

    def __init__(self, clock: Clock) -> None:
        super().__init__()
        self._clock = clock
        self._runs: Sequence[Run] = ()
        self._gates: Sequence[Gate] = ()

    def fill(self, runs: Sequence[Run]) -> None:
        self._runs = runs
        used = {check.gate for run in runs for check in run.checks}
        self._gates = [gate for gate in Gate if gate in used]
        self.rebuild()
        self.redraw()

    def rebuild(self) -> None:
        words = self.query_text.lower().split()
        found = [run for run in reversed(self._runs) if matches(words, _story(run))]
        self.set_items(found, lambda run: run.number)

    def height_at(self, width: int) -> int:
        return len(self._runs) + 3

    def hints(self) -> list[Row]:
        return [key_hints(("details", "log"), ("back", "close"))]

    def above(self, width: int) -> list[Row]:
        gates = "".join(
            f"{gate.label.replace('type check', 'types'):<{_CELL + 1}}" for gate in self._gates
        )
        return [[(f"   run  iter  began     {gates}", "muted")]]

    def draw_item(self, item: Run, width: int) -> Row:
        row: Row = [run_mark(item), (f" {item.number:>3}  {item.iteration:>4}  ", "")]
        row.append((f"{self._clock.format(item.started)}  ", "muted"))
        for gate in self._gates:
            cell: Row = []
            if checks := [check for check in item.checks if check.gate is gate]:
                states = [check.state for check in checks]
                state = next((state for state in _WORST_FIRST if state in states), states[0])
                times = [check.seconds for check in checks if check.seconds is not None]
                cell = [CHECK[state], (f" {duration(max(times))}" if times else "", "muted")]
            row += [*fit(cell, _CELL), (" ", "")]
        return [*row, (_story(item), "")]


def _story(run: Run) -> str:
    said = [check.summary for check in run.checks if check.state is CheckState.FAILED]
    said = said or [check.summary for check in run.checks if check.gate is Gate.TESTS]
    flaky = some([name for check in run.checks for name in check.flaky])
    word = run.outcome().partition(":")[0]
    return " · ".join(filter(None, [word, *said, flaky and f"flaky: {flaky}"]))
