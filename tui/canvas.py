"""A widget that is a function from its size to rows. Only rows that changed are repainted."""

from itertools import takewhile

from rich.segment import Segment
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from loopdeck.tui.rows import Row, fit, width_of
from loopdeck.tui.theming import resolve_style


class Canvas(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._rows: list[Row] = []
        self._drawn_at = Size(0, 0)

    def draw(self, width: int, height: int) -> list[Row]:
        raise NotImplementedError

    def _draw_all(self) -> list[Row]:
        self._drawn_at = width, height = self.size
        rows = self.draw(width, height) if width and height else []
        return rows[:height] + [[]] * (height - len(rows))

    def redraw(self) -> None:
        if self.size != self._drawn_at:
            self._drawn_at = Size(0, 0)
            self.refresh()
            return
        before, self._rows = self._rows, self._draw_all()
        width = self._drawn_at.width
        pairs = enumerate(zip(before, self._rows, strict=False))
        if changed := [_difference(old, new, y, width) for y, (old, new) in pairs if old != new]:
            self.refresh(*changed)

    def render_lines(self, crop: Region) -> list[Strip]:
        if self.size != self._drawn_at:
            self._rows = self._draw_all()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        # `fit` is the one door to the terminal: it lets no control character through.
        theme, width = self.app.theme, self._drawn_at.width
        row = fit(self._rows[y] if y < len(self._rows) else [], width)
        return Strip([Segment(text, resolve_style(theme, style)) for text, style in row], width)


def _difference(old: Row, new: Row, y: int, width: int) -> Region:
    """The cells that differ. A ticking clock then costs a few bytes, not a whole line."""
    start = _in_common(old, new)
    end = _in_common(old[::-1], new[::-1]) if width_of(old) == width_of(new) == width else 0
    return Region(start, y, max(width - start - end, 1), 1)


def _in_common(first: Row, second: Row) -> int:
    same = takewhile(lambda pair: pair[0] == pair[1], zip(first, second, strict=False))
    return width_of([span for span, _ in same])
