"""Panels to read: a page of prose, and a whole log."""

from collections.abc import Callable
from pathlib import Path

from loopdeck.core.text import matches
from loopdeck.core.verify.logs import Log, plain
from loopdeck.tui.log_lines import log_row
from loopdeck.tui.panel import Panel, Subject
from loopdeck.tui.rows import Row, key_hints, wrap

_PAN = 20  # columns


class Page(Panel[Row]):
    """Rows that are laid out anew for each width."""

    HAS_CURSOR = False

    def __init__(
        self, heading: str = "", lay_out: Callable[[int], list[Row]] = lambda width: []
    ) -> None:
        super().__init__()
        self.about: Subject = None
        self.keys: list[Row] = [[]]
        self._heading, self._lay_out, self._width = heading, lay_out, 0

    @property
    def subject(self) -> Subject:
        return self.about

    def fill(self, heading: str, lay_out: Callable[[int], list[Row]]) -> None:
        if heading != self._heading:
            self.top = 0
        self._heading, self._lay_out = heading, lay_out
        self.rebuild()
        self.redraw()

    def height_at(self, width: int) -> int:
        return len(self._rows_at(width)) + 2

    def _rows_at(self, width: int) -> list[Row]:
        return [[], *self._lay_out(width - 4), []]

    def heading(self) -> str:
        return self._heading

    def hints(self) -> list[Row]:
        return self.keys

    def rebuild(self) -> None:
        self._width = 0

    def draw(self, width: int, height: int) -> list[Row]:
        if width != self._width:
            self._width, words = width, self.query_text.lower().split()
            rows = self._rows_at(width)
            self.items = [row for row in rows if matches(words, "".join(t for t, _ in row))]
        return super().draw(width, height)

    def draw_item(self, item: Row, width: int) -> Row:
        return item


class LogPage(Panel[int]):
    """The items are line numbers."""

    HAS_CURSOR = False
    FOLLOWS = True
    FILTER_HINT = "words to search the log for"

    def __init__(self, heading: str, root: Path) -> None:
        super().__init__()
        self._root = root
        self._heading = heading
        self._log = Log([], 0, b"")
        self._state: Row = []
        self._left = 0
        self._found: list[int] = []
        self._searched: tuple[str, object, int] = ("", None, 0)

    def fill(self, title: Row, log: Log | None) -> None:
        self._state, self._log = title, log or Log([], 0, b"")
        self.rebuild()
        self.redraw()

    def rebuild(self) -> None:
        log, words = self._log, self.query_text.lower().split()
        if not words:
            self.items = range(log.size)
            return
        query, lines, done = self._searched
        if query != self.query_text or lines is not log.whole:
            self._found, done = [], 0
        self._found += [n for n in range(done, log.length) if matches(words, plain(log.whole[n]))]
        self._searched = (self.query_text, log.whole, log.length)
        self.items = self._found + [log.length] * matches(words, plain(log.unfinished))

    def sideways(self, step: int) -> None:
        self._left = max(self._left + step * _PAN, 0)
        self.redraw()

    def heading(self) -> str:
        return self._heading

    def titles(self) -> list[Row]:
        found: Row = [(f" · {len(self.items):,} found", "warning")] if self.query_text else []
        return [[*self._state, *found]]

    def hints(self) -> list[Row]:
        return [key_hints(("filter", "search"), ("left right", "pan"), ("back", "close"))]

    def when_empty(self, width: int) -> list[Row]:
        return [[("No output", "muted")]]

    def draw_item(self, item: int, width: int) -> Row:
        row, skip = self.numbering(item), self._left
        for text, style in self.line_row(self._log.line(item)):
            row.append((text[skip:], style))
            skip = max(skip - len(text), 0)
        return row

    def numbering(self, item: int) -> Row:
        return [(f"{item + 1:>{len(str(self._log.size))}} ", "muted")]

    def line_row(self, line: bytes) -> Row:
        return log_row(line, self._root)


class ProsePage(LogPage):
    """An agent's log. It writes in paragraphs, so they are wrapped, each of them once."""

    def __init__(self, heading: str, root: Path) -> None:
        super().__init__(heading, root)
        self._source = Log([], 0, b"")
        self._width = self._wrapped_lines = 0
        self._wrapped: list[bytes] = []

    def fill(self, title: Row, log: Log | None) -> None:
        log = log or Log([], 0, b"")
        if log.whole is not self._source.whole:
            self._wrapped, self._wrapped_lines = [], 0
        self._source = log
        super().fill(title, self._wrap())

    def _wrap(self) -> Log:
        source, width, rows = self._source, self._width, self._wrapped
        if not width:
            return Log([], 0, b"")
        for line in source.whole[self._wrapped_lines : source.length]:
            short = len(line) <= width
            rows += [line] if short else [part.encode() for part in wrap(plain(line), width)]
        self._wrapped_lines = source.length
        return Log(rows, len(rows), source.unfinished)

    def draw(self, width: int, height: int) -> list[Row]:
        if width - 4 != self._width:
            self._width, self._wrapped, self._wrapped_lines = width - 4, [], 0
            self._log = self._wrap()
            self.rebuild()
        return super().draw(width, height)

    def hints(self) -> list[Row]:
        return [key_hints(("prompt", "prompt"), ("filter", "search"), ("back", "close"))]

    def numbering(self, item: int) -> Row:
        return []  # a wrapped row has no number
