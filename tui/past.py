"""Sheets about what has been done: a diff, and the list of archived loops."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from loopdeck.core.clock import Clock
from loopdeck.core.history.archive import Archived
from loopdeck.core.text import count, matches
from loopdeck.core.verify.logs import Log
from loopdeck.core.view import View
from loopdeck.tui.marks import PROOF
from loopdeck.tui.panel import Panel
from loopdeck.tui.panels.pager import LogPage
from loopdeck.tui.rows import Row, fit, key_hints, spread, width_of
from loopdeck.tui.sheets import Sheet

_WITH_FACTS = 70  # the width from which an archived loop has its date, phase and tasks
_STYLES = (
    ((b"diff --git",), "accent bold"),
    ((b"+++ ", b"--- ", b"index ", b"new file", b"deleted file", b"#"), "muted"),
    ((b"@@",), "info"),
    ((b"+",), "success"),
    ((b"-",), "error"),
)
_HUNK = re.compile(rb"@@ -\S+ \+(\d+)")


def _line_numbers(lines: Sequence[bytes]) -> Iterator[int]:
    """Where each line of a diff is in the new file; 0 if it is not there."""
    number = 0
    for line in lines:
        if number and line.startswith((b" ", b"+")):
            yield number
            number += 1
            continue
        if hunk := _HUNK.match(line):
            number = int(hunk[1])
        elif line.startswith(b"diff "):
            number = 0
        yield 0


class DiffPage(LogPage):
    FOLLOWS = False
    FILTER_HINT = "words to search the diff for"

    def __init__(self, heading: str, root: Path, lines: Sequence[bytes]) -> None:
        super().__init__(heading, root)
        self._numbers = list(_line_numbers(lines))
        self._digits = len(str(max(self._numbers, default=0)))

    def numbering(self, item: int) -> Row:
        return [(f"{self._numbers[item] or '':>{self._digits}} ", "muted")]

    def when_empty(self, width: int) -> list[Row]:
        return [[("No changes", "muted")]]

    def line_row(self, line: bytes) -> Row:
        """As it is in the file: a control sequence there is part of the change."""
        style = next((style for starts, style in _STYLES if line.startswith(starts)), "")
        return [(line[:4000].decode(errors="replace").expandtabs(4), style)]


class DiffSheet(Sheet):
    def __init__(self, diff: bytes, task: str | None, root: Path) -> None:
        self._lines = diff.split(b"\n")[:-1]
        self.page = DiffPage(f"Changes of {task or 'the loop'}", root, self._lines)
        super().__init__(self.page, widest=200)

    def on_mount(self) -> None:
        files = sum(line.startswith(b"diff --git") for line in self._lines)
        self.page.fill([(count(files, "file"), "muted")], Log(self._lines, len(self._lines), b""))

    def show(self, view: View) -> None:
        """It stays as it was when opened."""


class ArchiveList(Panel[Archived]):
    NAME = "Archived loops"

    def __init__(self, loops: Sequence[Archived], clock: Clock) -> None:
        super().__init__()
        self._loops, self._clock = loops, clock
        self.items = loops

    def rebuild(self) -> None:
        words = self.query_text.lower().split()
        found = [loop for loop in self._loops if matches(words, f"{loop.goal} {loop.name}")]
        self.set_items(found, lambda loop: loop.name)

    def height_at(self, width: int) -> int:
        return len(self._loops) + 2

    def hints(self) -> list[Row]:
        return [key_hints(("details", "open"), ("filter", "search"), ("back", "close"))]

    def draw_item(self, item: Archived, width: int) -> Row:
        when = (self._clock.format(item.when, "%Y-%m-%d %H:%M  "), "muted")
        goal = (item.goal, "") if item.goal else ("(from a prompt)", "muted")
        tasks = f"{item.done:,}/{item.total:,} tasks"
        mark, style = PROOF[item.proof] if item.proof else ("", "")
        standing: Row = [(item.phase.label, "bold"), (", forced" * item.forced, "warning")]
        proof = fit([(mark.partition(",")[0], style)], 12)
        if width < _WITH_FACTS:
            return spread([goal], proof, width)
        facts = [*fit(standing, 14), *proof, (f"{tasks:>11}", "muted")]
        return [when, *fit([goal], width - width_of([when, *facts]) - 1), (" ", ""), *facts]


class ArchiveSheet(Sheet):
    def __init__(self, loops: Sequence[Archived], clock: Clock) -> None:
        self.page = ArchiveList(loops, clock)
        super().__init__(self.page, widest=110)

    def show(self, view: View) -> None:
        """It stays as it was when opened."""
