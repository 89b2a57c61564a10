"""A container whose children go where a function says. The others are out of sight."""

from collections.abc import Callable

from textual.geometry import NULL_OFFSET, NULL_SPACING, Region, Size
from textual.layout import ArrangeResult, Layout, WidgetPlacement
from textual.widget import Widget

Place = Callable[[Size], dict[Widget, Region]]


class _Placed(Layout):
    name = "placed"

    def __init__(self, place: Place) -> None:
        self._place = place

    def arrange(
        self, parent: Widget, children: list[Widget], size: Size, greedy: bool = True
    ) -> ArrangeResult:
        return [
            WidgetPlacement(region, NULL_OFFSET, NULL_SPACING, widget)
            for widget, region in self._place(size).items()
            if region.width > 0 and region.height > 0 and widget in children
        ]


class Board(Widget):
    def __init__(self, place: Place, *children: Widget) -> None:
        super().__init__(*children)
        self._placed = _Placed(place)

    @property
    def layout(self) -> Layout:
        return self._placed

    def rearrange(self) -> None:
        self._clear_arrangement_cache()  # Textual keeps it until the size or the children change
        self.refresh(layout=True)
