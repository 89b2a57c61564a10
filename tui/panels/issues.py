"""The issues as a table: sorted, filtered and triaged."""

from collections.abc import Callable
from typing import Any

from loopdeck.core.clock import Clock
from loopdeck.core.errors import BadInput
from loopdeck.core.loop.issue_filter import filter_issues
from loopdeck.core.loop.records import Issue
from loopdeck.core.view import View
from loopdeck.tui.marks import SEVERITY, verdict_mark
from loopdeck.tui.panel import Subject, ViewPanel
from loopdeck.tui.rows import Row, fit, key_hints, paragraph

# A verdict does not change the default order, so rows stay put while they are triaged.
ORDERS: dict[str, Callable[[Issue], Any]] = {
    "severity": lambda issue: (issue.fixed, -issue.severity.rank),
    "verdict": lambda issue: (issue.fixed, not issue.awaits_verdict(), not issue.needs_fix()),
    "where": lambda issue: [part.zfill(9 * part.isdigit()) for part in issue.location.split(":")],
    "what": lambda issue: issue.description.lower(),
    "#": lambda issue: issue.number,
}
TRIAGE_KEYS = (
    ("confirm", "confirm"),
    ("dismiss", "false pos."),
    ("defer", "defer"),
    ("toggle_fixed", "fixed"),
)


class IssueTable(ViewPanel[Issue]):
    NAME = "Issues"
    FILTER_HINT = "words  severity:critical  verdict:confirmed  is:open  file:api/"

    def __init__(self, action: str, view: View, clock: Clock) -> None:
        super().__init__(action, view, clock)
        self.order = "severity"
        self.reversed = False
        self._sorted: tuple[object, list[Issue]] = (None, [])
        self._open = 0
        self._widest = (1, 5)  # number, location
        self._filter_fault = ""
        self._columns: dict[str, int] = {}

    @property
    def subject(self) -> Subject:
        return self.selected

    def rebuild(self) -> None:
        issues = self.view.loop.issues if self.view.loop else []
        if changed := issues is not self._sorted[0]:
            ordered = sorted(issues, key=ORDERS[self.order], reverse=self.reversed)
            self._sorted = (issues, ordered)
            self._open = sum(issue.is_open() for issue in issues)
            self._widest = (
                len(str(max((issue.number for issue in issues), default=0))),
                max((len(issue.location) for issue in issues), default=0),
            )
        try:
            shown, self._filter_fault = filter_issues(self._sorted[1], self.query_text), ""
        except BadInput as error:
            shown, self._filter_fault = [], str(error)
        self.set_items(shown, lambda issue: issue.number)
        if changed and not self.active and self.selected and self.selected.fixed:
            self.cursor = 0  # not dragged along to the bottom, where the next verdict would miss
            self.move()

    def sort_by(self, order: str | None = None) -> None:
        """By a column (the other way round if it is the current one), or else by the next."""
        names = list(ORDERS)
        self.reversed = order == self.order and not self.reversed
        self.order = order or names[(names.index(self.order) + 1) % len(names)]
        self._sorted = (None, [])
        self.rebuild()
        self.move()

    def pressed(self, x: int, y: int) -> None:
        x -= 2
        for name, width in self._columns.items():
            if y == -1 and 0 <= x < width:
                self.sort_by(name)
            x -= width

    def titles(self) -> list[Row]:
        total = len(self._sorted[1])
        if not total:
            return [[]]
        shown: Row = [(f"{len(self.items):,} shown · ", "warning")] if self.query_text else []
        tally = (f"{self._open:,} open", "warning") if self._open else ("none open", "success")
        return [[*shown, tally, (f" of {total:,}", "muted")], [*shown, tally]]

    def hints(self) -> list[Row]:
        if not self.items:
            return [[]]
        keys = (*TRIAGE_KEYS, ("sort", "sort"), ("edit", "open file"))
        return [key_hints(*keys[:shown]) for shown in (6, 4, 3)]

    def when_empty(self, width: int) -> list[Row]:
        return [[("No issues", "muted")]]

    def below(self, width: int, height: int) -> list[Row]:
        lines = paragraph(self._filter_fault, "error", width - 2)
        return [[(" ", ""), *line] for line in lines]

    def above(self, width: int) -> list[Row]:
        width -= 2
        roomy = width >= 66
        number, location = self._widest
        self._columns = columns = {
            "#": number + 2,
            "severity": 11 if roomy else 5,
            "verdict": 14 if roomy else 2,
            "where": min(max(location, 6) + 2, max(width // 5, 16))
            if location and width >= 56
            else 0,
        }
        columns["what"] = width - sum(columns.values())
        row: Row = [(" ", "")]
        for name, size in columns.items():
            label = name if roomy else {"severity": "sev", "verdict": ""}.get(name, name)
            arrow = ("▴" if self.reversed else "▾") if name == self.order else ""
            row += fit([(label + arrow, "bold" if arrow else "muted")], size)
        return [row]

    def draw_item(self, item: Issue, width: int) -> Row:
        columns, faded = self._columns, "" if item.is_open() else "muted"
        severity, severity_style = SEVERITY[item.severity]
        verdict, verdict_style = verdict_mark(item)
        where, room = item.location, columns["where"] - 2
        if len(where) > room:
            where = where.rpartition("/")[2]
        if len(where) > room > 1:
            where = "…" + where[-(room - 1) :]
        if columns["severity"] < len(severity) + 1:
            severity = severity[:3]
        return [
            (f"{item.number:>{columns['#'] - 2}}  ", "muted"),
            *fit([(severity, faded or severity_style)], columns["severity"]),
            *fit([(verdict[: columns["verdict"] - 1], verdict_style)], columns["verdict"]),
            *fit([(where, "muted")], columns["where"]),
            *fit([(item.description, faded)], columns["what"]),
        ]
