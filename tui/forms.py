"""Dialogs: a few fields to fill in, or a few things to choose from."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.events import Key
from textual.screen import ModalScreen
from textual.widgets import Input, Label

from loopdeck.core.errors import LoopError, explain
from loopdeck.core.text import printable


def text(value: str) -> Content:
    """Plain strings are markup to Textual, so everything that a stock widget shows comes here."""
    return Content("\n".join(map(printable, value.splitlines())))


@dataclass(frozen=True)
class Field:
    label: str
    value: str = ""
    placeholder: str = ""


class Dialog(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,ctrl+c", "dismiss", priority=True)]

    def __init__(self, title: str, hint: str, *, danger: bool = False) -> None:
        super().__init__(classes="overlay danger" if danger else "overlay")
        self.box = VerticalScroll(classes="dialog", can_focus=False)
        self.box.border_title = text(title)
        self.box.border_subtitle = text(hint)


class Form(Dialog):
    """Stays open, with what was typed, if `submit` refuses the values."""

    # Priority keeps these in order with the keys around them, however fast those were typed.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "submit", priority=True),
        Binding("tab,down", "step(1)", priority=True),
        Binding("shift+tab,up", "step(-1)", priority=True),
    ]
    AUTO_FOCUS = ""

    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        submit: Callable[..., Awaitable[object]],
        *,
        verb: str = "saves",
        intro: str = "",
        danger: bool = False,
        amends: bool = False,  # typing adds to a field's value, instead of replacing it
    ) -> None:
        super().__init__(title, f"enter {verb} · esc cancels", danger=danger)
        self._fields, self._submit, self._intro = fields, submit, intro
        self.inputs = [
            Input(
                printable(field.value),
                placeholder=field.placeholder,
                select_on_focus=not amends,
                compact=True,
            )
            for field in fields
        ]
        self.complaint = Label(classes="complaint")

    def compose(self) -> ComposeResult:
        with self.box:
            if self._intro:
                yield Label(text(self._intro), classes="intro")
            for field, entry in zip(self._fields, self.inputs, strict=True):
                entry.cursor_blink = False
                with Horizontal(classes="field"):
                    yield Label(text(field.label))
                    yield entry
            yield self.complaint

    def on_mount(self) -> None:
        self.set_focus(self.inputs[0])

    def on_descendant_focus(self) -> None:
        # `:focus-within` would do, but Textual does not restyle the label when the focus moves.
        for row, entry in zip(self.query(".field"), self.inputs, strict=True):
            row.set_class(entry is self.focused, "current")

    def action_step(self, step: int) -> None:
        place = next((n for n, entry in enumerate(self.inputs) if entry is self.focused), 0)
        self.set_focus(self.inputs[(place + step) % len(self.inputs)])

    async def action_submit(self) -> None:
        for entry in self.inputs:
            await entry.wait_for_refresh()
        try:
            await self._submit(*(entry.value.strip() for entry in self.inputs))
        except (LoopError, OSError) as error:
            self.complaint.update(text(explain(error)))
            self.complaint.add_class("shown")
            self.complaint.scroll_visible(animate=False)
        else:
            self.dismiss()


class Menu(Dialog):
    """Each choice has a key of its own."""

    def __init__(
        self,
        title: str,
        choices: dict[str, tuple[str, Callable[[], object]]],
        hint: str = "esc cancels",
    ) -> None:
        super().__init__(title, hint)
        self._choices = choices

    def compose(self) -> ComposeResult:
        with self.box:
            for key, (label, _) in self._choices.items():
                yield Label(Content.assemble((f"{key}  ", "bold $primary"), text(label)))

    def on_key(self, event: Key) -> None:
        if event.character in self._choices:
            event.stop()
            self.action_choose(event.character)

    def action_choose(self, key: str) -> None:
        if self.is_active:
            self.dismiss()
            self._choices[key][1]()
