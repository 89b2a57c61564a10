"""The journal, following its end."""

from functools import lru_cache

from loopdeck.core.clock import moment_of
from loopdeck.core.store.journal import (
    AGENT,
    GATES,
    OPERATOR,
    Event,
    is_agent,
    operator_name,
    parse_event,
)
from loopdeck.core.text import matches
from loopdeck.core.view import View
from loopdeck.tui.keymap import key_of
from loopdeck.tui.panel import ViewPanel
from loopdeck.tui.rows import Row, fit

_WHO = {OPERATOR: ("you", "accent"), AGENT: ("agent", "info"), GATES: ("gates", "warning")}
_KIND_STYLES = {
    "stop": "error bold",
    "fault": "error",
    "handoff": "warning bold",
    "phase": "bold",
    **dict.fromkeys(("blocker", "refusal", "ladder"), "warning"),
    **dict.fromkeys(("permission", "say", "pause"), "accent"),
    **dict.fromkeys(("torn", "turn", "prompt"), "muted"),
}

_event = lru_cache(maxsize=512)(parse_event)


def speaker(event: Event) -> tuple[str, str]:
    if event.by not in ("", me := operator_name()):
        (name, _, pane), same = event.by.partition("%"), me.partition("%")[0]
        if name != same or pane:
            return f"pane {pane}" if name == same else name, "accent"
    return _WHO.get(event.who, (event.who, "info" if is_agent(event.who) else "muted"))


class Activity(ViewPanel[bytes]):
    NAME = "Activity"
    FOLLOWS = True

    _searched: tuple[object, dict[bytes, str]] = (None, {})

    def shown_part(self, view: View) -> object:
        return view.journal

    @property
    def event(self) -> Event | None:
        return None if self.selected is None else _event(self.selected)

    def rebuild(self) -> None:
        lines = self.view.journal
        if words := self.query_text.lower().split():
            lines = [line for line, text in self._texts().items() if matches(words, text)]
        self.set_items(lines, lambda line: line)
        if self.following:
            self.cursor = max(len(lines) - 1, 0)

    def _texts(self) -> dict[bytes, str]:
        journal, known = self.view.journal, self._searched[1]
        if journal is not self._searched[0]:
            texts = {line: known.get(line) or _searchable(parse_event(line)) for line in journal}
            self._searched = (journal, texts)
        return self._searched[1]

    def shows_cursor(self) -> bool:
        return self.active

    def titles(self) -> list[Row]:
        paused = self.items and not self.following
        return [
            [("paused", "warning"), (f" · {key_of('last')} follows", "muted")] if paused else []
        ]

    def when_empty(self, width: int) -> list[Row]:
        return [[("Nothing has happened yet", "muted")]]

    def draw_item(self, item: bytes, width: int) -> Row:
        event = _event(item)
        pattern, size = ("%H:%M:%S", 9) if width >= 56 else ("%H:%M", 6)
        style = _KIND_STYLES.get(event.kind, "")
        if event.kind == "verify":
            style = "success" if " green" in event.text else "error" if " red" in event.text else ""
        return [
            (self.clock.format(moment_of(event.at), pattern).ljust(size), "muted"),
            *fit([speaker(event)], 9),
            (event.text, style),
        ]


def _searchable(event: Event) -> str:
    return f"{speaker(event)[0]} {event.kind} {event.text}"
