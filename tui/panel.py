"""A framed list that draws only the rows in sight, so its length costs nothing."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from textual import events
from textual.message import Message

from loopdeck.core.clock import Clock
from loopdeck.core.loop.records import Issue, LoopTask
from loopdeck.core.view import View
from loopdeck.tui.canvas import Canvas
from loopdeck.tui.keymap import key_of
from loopdeck.tui.rows import Row, centred, clip, first_fitting, fit, on, spread

Item = TypeVar("Item")
Subject = LoopTask | Issue | None


class Panel(Canvas, Generic[Item]):
    NAME: ClassVar[str] = ""
    HAS_CURSOR: ClassVar[bool] = True
    FOLLOWS: ClassVar[bool] = False  # keeps to its end, until the person moves away from it
    FILTER_HINT: ClassVar[str] = "words"

    class Clicked(Message):
        def __init__(self, panel: "Panel[Any]", *, twice: bool) -> None:
            super().__init__()
            self.panel, self.twice = panel, twice

    def __init__(self, action: str = "") -> None:
        super().__init__()
        self.action = action  # the one that focuses it
        self.items: Sequence[Item] = ()
        self.cursor = 0
        self.top = 0
        self.following = self.FOLLOWS
        self.active = False
        self.alarmed = False
        self.query_text = ""
        self._page = 1
        self._list_top = 1
        self._wants_cursor = True

    # What a panel provides

    def rebuild(self) -> None:
        """Set `items` from the data and the filter."""

    def heading(self) -> str:
        return self.NAME

    def height_at(self, width: int) -> int | None:
        """The height that shows everything, if that is worth knowing."""
        return None

    def shows_cursor(self) -> bool:
        return self.HAS_CURSOR

    def shows_hints(self) -> bool:
        return self.active

    def draw_item(self, item: Item, width: int) -> Row:
        raise NotImplementedError

    def titles(self) -> list[Row]:
        """What follows the name in the frame, in ever shorter versions."""
        return [[]]

    def hints(self) -> list[Row]:
        """Keys for the bottom of the frame, likewise."""
        return [[]]

    def above(self, width: int) -> list[Row]:
        return []

    def below(self, width: int, height: int) -> list[Row]:
        """Rows under the list, which then takes only the height that it needs."""
        return []

    def when_empty(self, width: int) -> list[Row]:
        return []

    def sideways(self, step: int) -> None:
        """Left and right: fold, or pan."""

    def pressed(self, x: int, y: int) -> None:
        """A click, after it has moved the cursor."""

    @property
    def subject(self) -> Subject:
        return None

    # The cursor

    @property
    def selected(self) -> Item | None:
        return self.items[self.cursor] if self.cursor < len(self.items) else None

    def set_items(self, items: Sequence[Item], key: Callable[[Item], Hashable]) -> None:
        """The cursor stays on its item, and that stays where it is on the screen."""
        place = self.cursor
        if (selected := self.selected) is not None:
            wanted = key(selected)
            if place >= len(items) or key(items[place]) != wanted:
                place = next((n for n, item in enumerate(items) if key(item) == wanted), place)
        place = max(min(place, len(items) - 1), 0)
        if self.top:
            self.top += place - self.cursor
        elif self.cursor < self._page:
            self._wants_cursor = True
        self.items, self.cursor = items, place

    def set_filter(self, text: str) -> None:
        self.query_text = text
        self.rebuild()
        self._wants_cursor = True
        self.redraw()

    def move(self, rows: int = 0, pages: int = 0) -> None:
        step = rows + pages * self._page
        if not self.HAS_CURSOR:
            self.scroll_by(step)
            return
        self.cursor = max(min(self.cursor + step, len(self.items) - 1), 0)
        self.following = self.FOLLOWS and self.cursor >= len(self.items) - 1
        self._wants_cursor = True
        self.moved()
        self.redraw()

    def moved(self) -> None:
        """The person has moved the cursor."""

    def scroll_by(self, rows: int) -> None:
        self.top += rows
        self.following = self.FOLLOWS and self.top >= len(self.items) - self._page
        self._wants_cursor = False
        self.redraw()

    def _settle(self, page: int) -> None:
        resized, self._page = page != self._page, page
        last = max(len(self.items) - 1, 0)
        if self.following:
            self.top = self.cursor = last
        elif self.HAS_CURSOR and (self._wants_cursor or resized):
            margin = 1 if page > 4 else 0
            self.top = min(max(self.top, self.cursor - page + 1 + margin), self.cursor - margin)
        self._wants_cursor = False
        self.top = max(min(self.top, len(self.items) - page), 0)

    # Drawing

    def draw(self, width: int, height: int) -> list[Row]:
        inner, room = width - 2, height - 2
        above = self.above(inner) if self.items else []
        below = self.below(inner, room - len(above) - len(self.items))
        self._list_top = 1 + len(above)
        self._settle(max(room - len(above) - len(below), 1))
        places = range(self.top, min(self.top + self._page, len(self.items)))
        body = [*above, *(self._draw_place(place, inner) for place in places), *below]
        if not body:
            no_match: list[Row] = [[("Nothing matches", "muted")]]
            empty = no_match if self.query_text else self.when_empty(inner)
            body = [[]] * ((room - len(empty)) // 2) + [centred(row, inner) for row in empty]
        body = body[:room] + [[]] * (room - len(body))

        edge = "error" if self.alarmed else "accent" if self.active else "border"
        thumb = self._thumb()
        return [
            self._edge("╭", self._title(inner - 2), [], "╮", edge, width),
            *(
                [("│", edge), *fit(row, inner), ("┃", "muted") if y in thumb else ("│", edge)]
                for y, row in enumerate(body, 1)
            ),
            self._edge("╰", *self._foot(inner - 2), "╯", edge, width),
        ]

    def _draw_place(self, place: int, width: int) -> Row:
        row = clip(self.draw_item(self.items[place], width - 2), width - 2)
        if place != self.cursor or not self.shows_cursor():
            return [(" ", ""), *row]
        bar = ("▌", "accent") if self.active else (" ", "")
        return on("selection" if self.active else "raised", fit([bar, *row], width))

    def _title(self, width: int) -> Row:
        name: Row = [(f" {key_of(self.action)}", "muted")] if self.action else []
        name.append((f" {self.heading()} ", "accent bold" if self.active else "bold"))
        versions = ([*name, *title, (" ", "")] if title else name for title in self.titles())
        return clip(first_fitting(width, *versions), width)

    def _foot(self, width: int) -> tuple[Row, Row]:
        left: Row = [(f" / {self.query_text} ", "warning")] if self.query_text else []
        hints = [
            [(" ", ""), *hint, (" ", "")] for hint in self.hints() if hint and self.shows_hints()
        ]
        return left, first_fitting(width - len(self.query_text) - 4 * bool(left), *hints, [])

    @staticmethod
    def _edge(start: str, left: Row, right: Row, end: str, style: str, width: int) -> Row:
        middle = spread(left, right, width - 4, ("─", style))
        return [(f"{start}─", style), *middle, (f"─{end}", style)]

    def _thumb(self) -> range:
        total, page = len(self.items), self._page
        if total <= page:
            return range(0)
        length = max(page * page // total, 1)
        start = self._list_top + round((page - length) * self.top / (total - page))
        return range(start, start + length)

    # The mouse

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.scroll_by(3)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.scroll_by(-3)

    def on_click(self, event: events.Click) -> None:
        row = event.y - self._list_top
        on_item = 0 <= row < min(self._page, len(self.items) - self.top)
        if on_item and event.x == self.size.width - 1:
            hidden = len(self.items) - self._page
            self.scroll_by(hidden * row // max(self._page - 1, 1) - self.top)
        elif on_item and self.HAS_CURSOR:
            self.move(self.top + row - self.cursor)
        self.pressed(event.x, row)
        self.post_message(self.Clicked(self, twice=on_item and event.chain == 2))


class ViewPanel(Panel[Item]):
    """One of the dashboard's four."""

    def __init__(self, action: str, view: View, clock: Clock) -> None:
        super().__init__(action)
        self.view = view
        self.clock = clock
        self._built_from: object = None

    def shown_part(self, view: View) -> object:
        """The part of a view that the items come from. They are rebuilt when it is another."""
        return view.loop

    def take(self, view: View) -> None:
        self.view, self.alarmed = view, view.stop is not None
        if (part := self.shown_part(view)) is not self._built_from:
            self._built_from = part
            self.rebuild()

    def show(self, view: View) -> None:
        self.take(view)
        self.redraw()
