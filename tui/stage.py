"""A screen of panels, one of which has the keys, with a filter that applies as it is typed."""

from typing import Any

from textual.geometry import Region, Size
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input

from loopdeck.core.view import View
from loopdeck.tui.panel import Panel
from loopdeck.tui.placement import Board


class Stage(Screen[None]):
    AUTO_FOCUS = ""
    ALLOW_SELECT = False

    def __init__(self, *children: Widget) -> None:
        super().__init__()
        self.board = Board(self._place_all, *children)
        self.typing = False
        self._filter: Input | None = None
        self._filtered: Panel[Any] | None = None

    @property
    def panel(self) -> Panel[Any]:
        """The panel that has the keys."""
        raise NotImplementedError

    def place(self, size: Size) -> dict[Widget, Region]:
        raise NotImplementedError

    def show(self, view: View) -> None:
        raise NotImplementedError

    def tick(self) -> None:
        """Time has passed."""

    def selection_changed(self) -> None:
        """The cursor may have moved to something else."""

    def _place_all(self, size: Size) -> dict[Widget, Region]:
        regions = self.place(size)
        if self.typing and self._filter:
            last_line = Region(0, size.height - 1, size.width, 1)
            regions = {widget: at for widget, at in regions.items() if at != last_line}
            regions[self._filter] = last_line
        return regions

    async def begin_filter(self) -> None:
        if self._filter is None:
            self._filter = Input(id="filter", compact=True, select_on_focus=False)
            self._filter.cursor_blink = False
            await self.board.mount(self._filter)
        self._filtered = panel = self.panel
        self._filter.placeholder = f"Filter: {panel.FILTER_HINT}"
        self._filter.value = panel.query_text
        self._filter.cursor_position = len(panel.query_text)
        self.typing = True
        self.board.rearrange()
        self.set_focus(self._filter, scroll_visible=False)

    async def end_filter(self, *, keep: bool) -> None:
        assert self._filter is not None
        assert self._filtered is not None
        await self._filter.wait_for_refresh()  # keys that were typed ahead are still queued there
        self.typing = False
        self.set_focus(None)
        self._filtered.set_filter(self._filter.value.strip() if keep else "")
        self.board.rearrange()
        self.selection_changed()

    def on_input_changed(self, event: Input.Changed) -> None:
        # While keys are queued, only the latest text is worth filtering by.
        if self.typing and self._filtered and event.value == event.input.value:
            self._filtered.set_filter(event.value)
            self.selection_changed()
