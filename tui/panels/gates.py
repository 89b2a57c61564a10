"""The gates: how each stands, what that proves, and the output of the selected one."""

from itertools import groupby
from typing import NamedTuple

from loopdeck.core.ladder import describe
from loopdeck.core.text import age, count, duration, matches, some
from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.proof import Proof
from loopdeck.core.verify.runs import CheckState, last_whole, time_before
from loopdeck.core.view import ShownCheck, View
from loopdeck.tui.log_lines import log_row
from loopdeck.tui.marks import CHECK, PROOF, Mark, run_mark
from loopdeck.tui.panel import ViewPanel
from loopdeck.tui.rows import Row, clip, first_fitting, fit, key_hint, key_hints, paragraph

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_STATES = {CheckState.CANCELLED: "cancelled", CheckState.WAITING: "waiting"}


class GateRow(NamedTuple):
    gate: Gate
    command: str = ""  # empty if the gate is not set up
    shown: ShownCheck | None = None


class GateList(ViewPanel[GateRow]):
    NAME = "Gates"

    _chosen_in: object = None  # the run in which the person last moved the cursor

    def shown_part(self, view: View) -> object:
        return view

    def rebuild(self) -> None:
        view, rows = self.view, []
        planned = view.gates.checks if view.gates else ()
        for gate in Gate:
            ran = [GateRow(gate, c.check.command, c) for c in view.checks if c.check.gate is gate]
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

    def titles(self) -> list[Row]:
        view = self.view
        if view.verifying or view.proof is None:
            return [[("▶ running", "info bold") if view.verifying else ("…", "muted")]]
        text, style = PROOF[view.proof]
        detail: Row = []
        if view.proof is Proof.STALE and view.survey.changed:
            detail = [(f": {count(len(view.survey.changed), 'file')} changed", "warning")]
        elif view.run and view.run.state == "cancelled":
            detail = [(" · last run cancelled", "warning")]
        elif run := view.run if view.proof is Proof.RED else last_whole(view.runs):
            since = self.clock.now() - run.started - (run.seconds or 0)
            detail = [(" · just now" if since < 60 else f" · {age(since)} ago", "muted")]
        return [[(text, style), *detail], [(text, style)], [(text.partition(",")[0], style)]]

    def hints(self) -> list[Row]:
        keys = (("details", "log"), ("verify_one", "rerun one"), ("history", "history"))
        return [key_hints(*keys), key_hints(*keys[:2])] if self.view.run else [[]]

    def draw_item(self, item: GateRow, width: int) -> Row:
        name = fit([(item.gate.label, "" if item.command else "muted")], 11)
        if item.shown is None:
            mark, note = self._without_run(item)
            return [mark, (" ", ""), *name, (" ", ""), note]
        check = item.shown.check
        mark, seconds = CHECK[check.state], check.seconds
        if check.state is CheckState.RUNNING:
            now = self.clock.now()
            mark, seconds = (_SPINNER[int(now * 10) % 10], "info"), now - (check.started or now)
        elif check.state is CheckState.PASSED and self.view.proof is Proof.STALE:
            mark = (mark[0], "muted")
        time: Row = [(f"{'' if seconds is None else duration(seconds):>5} ", "muted")]
        if width >= 48:
            time += fit(self._against_last(item.shown), 8)
        said = check.summary or _STATES.get(check.state, "")
        flaky: Row = [(f"  ≈ {len(check.flaky)} flaky", "warning")] if check.flaky else []
        style = "error" if check.state is CheckState.FAILED else "muted"
        return [mark, (" ", ""), *name, *time, (said, style), *flaky]

    def _against_last(self, shown: ShownCheck) -> Row:
        before, check = time_before(self.view.runs, shown.run, shown.position), shown.check
        if before is not None and check.state is CheckState.RUNNING:
            return [(f"/ {duration(before)}", "muted")]
        if before is None or check.seconds is None or check.state is CheckState.CANCELLED:
            return []
        if abs(change := check.seconds - before) < 0.1:
            return []
        slower = change > max(before / 2, 1)
        return [
            (
                f"{'+' if change > 0 else '−'}{duration(abs(change))}",
                "warning" if slower else "muted",
            )
        ]

    def _without_run(self, item: GateRow) -> tuple[Mark, Mark]:
        loop = self.view.loop
        if self.view.proof is Proof.REPORTED and loop and loop.last_verification:
            if loop.last_verification.outcomes()[item.gate]:
                return ("?", "warning"), ("said to pass", "muted")
            return ("✗", "error"), ("said to fail", "error")
        if item.command:
            return ("○", "muted"), (item.command, "muted")
        return ("–", "muted"), ("not set up" if self.view.gates else "", "muted")

    def below(self, width: int, height: int) -> list[Row]:
        if self.selected is None:
            return []
        width -= 2
        rows = [*self._edit_gate(width), *self._caveats(), *self._history(width) * (height >= 6)][
            : max(height, 0)
        ]
        rows += [[]] * (height - len(rows) > 8)
        if (room := height - len(rows) - 1) > 0:
            rows += self._output(self.selected, width, room)
        return [[(" ", ""), *clip(row, width)] for row in rows]

    def _edit_gate(self, width: int) -> list[Row]:
        view, gate = self.view, self.view.live.gate
        if not view.live.sessions or not (most := view.policy.edit_threshold):
            return []
        label = (f"{'  edits':<14}", "muted")
        if not view.policy.verifier:
            return [[label, (f"{gate.edits:,}, and nothing can check them", "warning")]]
        style = "warning" if gate.pending else "info"
        boxes = min(most, 12)
        filled = min(gate.edits, most) * boxes // most
        row: Row = [label, ("■" * filled, style), ("□" * (boxes - filled), "muted")]
        row.append((f" {gate.edits}/{most} ", "muted"))
        steps = (describe(session.turn, view.policy) for _, session in view.live.sessions)
        step = "handed off" if view.live.handoff else next(filter(None, steps), "")
        if not (step or gate.pending):
            return [first_fitting(width, [*row, ("since the last check", "muted")], row)]
        failures = f" · {gate.failures}/{view.policy.max_consecutive_failures} red"
        told = (step or "pending", "warning bold")
        versions = ([*row, told, (failures * bool(gate.failures), "error")], [*row, told])
        return [first_fitting(width, *versions, [label, told])]

    def _caveats(self) -> list[Row]:
        survey, rows = self.view.survey, list[Row]()
        if self.view.proof is Proof.STALE and not self.view.verifying:
            rows.append([(f"≠ {survey.doubt or some(survey.changed, 4)}", "warning")])
        rows += [[(f"⚠ {alert.message}", "warning")] for alert in survey.alerts[:2]]
        if survey.accepted:
            rows.append([(f"» {count(len(survey.accepted), 'alert')} accepted", "muted")])
        return rows

    def _history(self, width: int) -> list[Row]:
        """A mark for each run, with a bar between iterations."""
        if len(self.view.runs) < 2:
            return []
        marks: Row = []
        for _, runs in groupby(self.view.runs, key=lambda run: run.iteration):
            marks += [("│", "border"), *map(run_mark, runs)]
        spaced = [span for mark in marks[1:][-((width - 14) // 2) :] for span in (mark, (" ", ""))]
        return [[(f"{'  runs':<14}", "muted"), *spaced]]

    def _output(self, row: GateRow, width: int, height: int) -> list[Row]:
        view, label = self.view, Row()
        if view.gates_fault:
            lines = paragraph(view.gates_fault, "error", width)
        elif row.shown:
            log, label = row.shown.log, [(f" {row.command} ", "muted")]
            numbers = range(max(log.size - height, 0), log.size)
            lines = [log_row(log.line(number), view.project.root) for number in numbers]
        elif view.gates and not view.gates.checks:
            advice = "Nothing can be checked. Add [gates] to loopdeck.toml."
            lines = paragraph(advice, "muted", width)
        else:
            lines = [key_hint("verify", "runs the gates")] if view.gates and not view.run else []
        rule = fit([("──", "border"), *clip(label, width - 4)], width, ("─", "border"))
        return [rule, *lines[:height]]


def _interest(row: GateRow) -> int:
    """The cursor goes to the gate whose output matters most, until the person moves it."""
    order = (CheckState.PASSED, CheckState.CANCELLED, CheckState.FAILED, CheckState.RUNNING)
    if row.shown and row.shown.check.state in order:
        return 2 + order.index(row.shown.check.state)
    return bool(row.command)
