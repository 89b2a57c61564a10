"""Calling the person through the terminal: its bell, its notifications and its title."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from threading import Thread

from loopdeck.core.attention import Attention, needs, run_command
from loopdeck.core.preferences import Notify
from loopdeck.core.text import printable, shorten
from loopdeck.core.view import View

_SAVE_TITLE, _RESTORE_TITLE = "\x1b[22;2t", "\x1b[23;2t"


class Caller:
    def __init__(
        self, view: View, notify: Notify, write: Callable[[str], object], *, read_only: bool
    ) -> None:
        self._notify, self._write, self._read_only = notify, write, read_only
        self._attention = Attention(view)
        self._title = ""
        self.show(view)

    def show(self, view: View) -> None:
        notify, subject = self._notify, shorten(view.public_goal or view.project.root.name, 60)
        for need in self._attention.news(view):
            if notify.bell:
                self._write("\a")
            if notify.terminal:
                self._write(notification(f"{need.headline}: {subject}", os.environ))
            if notify.command and not self._read_only:
                Thread(target=partial(run_command, notify.command, need, view), daemon=True).start()
        urgent = next((f"[{need.headline}]" for need in needs(view) if need.headline), "")
        state = urgent or (f"{view.loop.phase.label} -" if view.loop else "")
        title = printable(f"{state} {subject} - loopdeck".strip())
        if notify.title and title != self._title:
            self._write(f"{_SAVE_TITLE * (not self._title)}\x1b]2;{title}\x1b\\")
            self._title = title

    def close(self) -> None:
        if self._title:
            self._write(f"\x1b]2;\x1b\\{_RESTORE_TITLE}")


def notification(text: str, environment: Mapping[str, str]) -> str:
    """Some terminals know both sequences, and would show it twice."""
    knows_777 = environment.get("TERM", "").startswith(("foot", "rxvt"))
    lead = "777;notify;loopdeck;" if knows_777 or "VTE_VERSION" in environment else "9;loopdeck: "
    sequence = f"\x1b]{lead}{printable(text)}\x1b\\"
    if "TMUX" in environment:  # it passes this on if allow-passthrough is set
        return "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
    return sequence
