"""The gates: how each stands, and the output of the selected one."""

from typing import NamedTuple

from loopdeck.core.text import age, duration
from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.logs import Log
from loopdeck.core.verify.proof import Proof
from loopdeck.core.verify.runs import CheckRun, CheckState
from loopdeck.core.view import View
from loopdeck.tui.log_lines import log_row
from loopdeck.tui.marks import CHECK, PROOF
from loopdeck.tui.panel import ViewPanel, matches
from loopdeck.tui.rows import Row, clip, fit, key_hint, paragraph

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class GateRow(NamedTuple):
    gate: Gate
    command: str = ""  # empty if the gate is not set up
    check: CheckRun | None = None
    position: int | None = None  # in the last run


class GateList(ViewPanel[GateRow]):
    NAME = "Gates"

    _chosen_in: object = None  # the run in which the person last moved the cursor

    def shown_part(self, view: View) -> object:
        return view

    def rebuild(self) -> None:
        view = self.view
        checks = list(enumerate(view.run.checks)) if view.run else []
        planned = view.gates.checks if view.gates and not view.verifying else ()
        rows = []
        for gate in Gate:
            ran = [GateRow(gate, c.command, c, n) for n, c in checks if c.gate is gate]
            due = [GateRow(gate, check.command) for check in planned if check.gate is gate]
            rows += ran or due or [GateRow(gate)]
        words = self.query_text.lower().split()
        rows = [row for row in rows if matches(words, f"{row.gate.label} {row.command}")]
        self.set_items(rows, lambda row: (row.gate, row.command))
        if rows and self._chosen_in != self._run_number():
            self.cursor = max(range(len(rows)), key=lambda n: (_interest(rows[n]), n))

    def _run_number(self) -> int:
        return self.view.run.number if self.view.run else 0

    def moved(self) -> None:
        self._chosen_in = self._run_number()

    def log_of(self, row: GateRow) -> Log | None:
        return None if row.position is None else self.view.logs[row.position]

    def titles(self) -> list[Row]:
        view = self.view
        if view.verifying:
            return [[("▶ running", "info bold")]]
        text, style = PROOF[view.proof]
        when: Row = []
        if view.run and view.run.state == "cancelled":
            when = [(" · last run cancelled", "warning")]
        elif view.run:
            since = self.clock.now() - view.run.started - (view.run.seconds or 0)
            when = [(" · just now" if since < 60 else f" · {age(since)} ago", "muted")]
        return [[(text, style), *when], [(text, style)], [(text.partition(",")[0], style)]]

    def hints(self) -> list[Row]:
        return [key_hint("enter", "full log")] if self.view.run else [[]]

    def draw_item(self, item: GateRow, width: int) -> Row:
        name = fit([(item.gate.label, "" if item.command else "muted")], 11)
        check = item.check
        if check is None:
            mark, note = self._without_run(item)
            return [mark, (" ", ""), *name, (" ", ""), note]
        mark, seconds = CHECK[check.state], check.seconds
        if check.state is CheckState.RUNNING:
            now = self.clock.now()
            mark, seconds = (_SPINNER[int(now * 10) % 10], "info"), now - (check.started or now)
        said = {CheckState.CANCELLED: "cancelled", CheckState.WAITING: "waiting"}
        return [
            mark,
            (" ", ""),
            *name,
            (f"{'' if seconds is None else duration(seconds):>5} ", "muted"),
            (" " if width > 40 else "", ""),
            (
                check.summary or said.get(check.state, ""),
                "error" if check.state is CheckState.FAILED else "muted",
            ),
        ]

    def _without_run(self, item: GateRow) -> tuple[tuple[str, str], tuple[str, str]]:
        loop = self.view.loop
        if self.view.proof is Proof.REPORTED and loop and loop.last_verification:
            if loop.last_verification.outcomes()[item.gate]:
                return ("?", "warning"), ("said to pass", "muted")
            return ("✗", "error"), ("said to fail", "error")
        if item.command:
            return ("○", "muted"), (item.command, "muted")
        return ("–", "muted"), ("not set up" if self.view.gates else "", "muted")

    def below(self, width: int, height: int) -> list[Row]:
        if height < 2 or self.selected is None:
            return []
        view, row = self.view, self.selected
        log = self.log_of(row)
        air: list[Row] = [[]] if height > 8 else []
        height -= len(air)
        if view.gates_fault:
            lines = paragraph(view.gates_fault, "error", width - 2)
        elif log is not None:
            first = max(log.size - (height - 1), 0)
            lines = [log_row(log.line(number)) for number in range(first, log.size)]
        elif view.gates and not view.gates.checks:
            advice = "Nothing can be checked. Add [gates] to loopdeck.toml."
            lines = paragraph(advice, "muted", width - 2)
        else:
            lines = [key_hint("v", "runs the gates")] if view.gates and not view.run else []
        label: Row = [(f" {row.command} ", "muted")] if log and not view.gates_fault else []
        rule = fit([("──", "border"), *clip(label, width - 6)], width - 2, ("─", "border"))
        return [*air, *([(" ", ""), *line] for line in (rule, *lines[: height - 1]))]


def _interest(row: GateRow) -> int:
    """The cursor goes to the gate whose output matters most, until the person moves it."""
    order = (CheckState.PASSED, CheckState.CANCELLED, CheckState.FAILED, CheckState.RUNNING)
    if row.check and row.check.state in order:
        return 2 + order.index(row.check.state)
    return bool(row.command)
