"""The bottom line: the main keys, or the filter while it is being typed."""

from textual import events
from textual.message import Message

from loopdeck.core.view import View
from loopdeck.tui.actions import ACTIONS, Action
from loopdeck.tui.canvas import Canvas
from loopdeck.tui.keymap import key_of, keys_of
from loopdeck.tui.rows import Row, fit, on, width_of

_LEAST_NEEDED_FIRST = (
    "zoom",
    "details",
    "filter",
    "add_task",
    "quit",
    "steer",
    "turns",
    "pause",
    "verify",
    "advance",
)


class Footer(Canvas):
    class Chosen(Message):
        def __init__(self, action: Action) -> None:
            super().__init__()
            self.action = action

    def __init__(self, view: View, *, read_only: bool) -> None:
        super().__init__()
        self.view, self.read_only = view, read_only
        self._entries: dict[str, Row] = {}

    def draw(self, width: int, height: int) -> list[Row]:
        self._entries = {
            action.id: self._entry(action) for action in ACTIONS.values() if self._offers(action)
        }
        for spare in _LEAST_NEEDED_FIRST:
            if sum(map(width_of, self._entries.values())) > width + 2:
                self._entries.pop(spare, None)
        row = [span for entry in self._entries.values() for span in entry]
        return [on("raised", fit(row[:-1], width))]

    def _offers(self, action: Action) -> bool:
        if not (action.footer and keys_of(action.id)) or (action.changes and self.read_only):
            return False
        if action.id == "resume":
            return action.obstacle(self.view) is None
        if action.id in ("pause", "steer"):
            reachable = bool(self.view.live.sessions) or self.view.driven
            return reachable and action.obstacle(self.view) is None
        if action.id == "turns":
            return bool(self.view.drive and self.view.drive.turns)
        if action.id == "advance" and self.view.driven:
            return self.view.awaits_approval
        return self.view.loop is not None or action.id in ("advance", "stop", "help", "quit")

    def _entry(self, action: Action) -> Row:
        label = action.footer
        if action.id == "verify" and self.view.verifying:
            label = "cancel gates"
        if action.id == "advance" and not (self.view.loop and self.view.loop.started):
            label = "start a loop"
        if action.id == "advance" and self.view.awaits_approval:
            label = "approve plan"
        usable = action.obstacle(self.view) is None
        key_style = (
            "muted" if not usable else "error bold" if action.id == "stop" else "accent bold"
        )
        key = f" {key_of(action.id)} "
        return [(key, key_style), (label, "" if usable else "muted"), ("  ", "")]

    def on_click(self, event: events.Click) -> None:
        x = event.x
        for id, entry in self._entries.items():
            if 0 <= x < width_of(entry):
                self.post_message(self.Chosen(ACTIONS[id]))
            x -= width_of(entry)
