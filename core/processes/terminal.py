"""Puts the terminal back in order after a program that had no chance to."""

import os
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_RESET = (
    b"\x1b[?2026l"  # synchronised output
    # Leaving the alternate screen moves the cursor unless it was entered, so enter it first.
    b"\x1b[?1049h\x1b[?1049l"
    b"\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1015l"  # mouse
    b"\x1b[?1004l\x1b[?2004l"  # focus reports, bracketed paste
    b"\x1b[<u\x1b[>4m\x1b[?1l\x1b>"  # keyboard protocols, cursor keys, keypad
    b"\x1b[?7h\x1b[0m\x1b[?25h"  # wrapping, colours, cursor
)


class Terminal:
    """The controlling terminal, if any. It is touched only from the foreground."""

    def __init__(self, descriptor: int | None) -> None:
        self._descriptor = descriptor
        self._modes = None
        if descriptor is not None and self.in_foreground():
            with suppress(termios.error):
                self._modes = termios.tcgetattr(descriptor)

    @property
    def present(self) -> bool:
        return self._descriptor is not None

    def in_foreground(self) -> bool:
        try:
            return self._descriptor is not None and os.tcgetpgrp(self._descriptor) == os.getpgrp()
        except OSError:
            return False

    def restore(self, *, screen: bool) -> None:
        if self._descriptor is None or not self.in_foreground():
            return
        with suppress(OSError, termios.error):
            if screen and (os.isatty(1) or os.isatty(2)):
                os.write(self._descriptor, _RESET)
                # Keys and mouse reports meant for the program must not reach the shell.
                termios.tcflush(self._descriptor, termios.TCIFLUSH)
            if self._modes:
                termios.tcsetattr(self._descriptor, termios.TCSANOW, self._modes)


@contextmanager
def controlling_terminal() -> Iterator[Terminal]:
    try:
        descriptor = os.open("/dev/tty", os.O_RDWR | os.O_NOCTTY)
    except OSError:
        descriptor = None
    try:
        yield Terminal(descriptor)
    finally:
        if descriptor is not None:
            os.close(descriptor)
