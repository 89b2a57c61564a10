"""A widget that is a function from its size to rows. Only rows that changed are repainted."""

from rich.segment import Segment
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from loopdeck.tui.rows import Row, fit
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
        if changed := [Region(0, y, width, 1) for y, (old, new) in pairs if old != new]:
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
