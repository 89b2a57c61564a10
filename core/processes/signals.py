"""Signal handlers and exit statuses, as a shell would have them."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def shell_status(returncode: int) -> int:
    """128 plus the signal, for a process that a signal ended."""
    return 128 - returncode if returncode < 0 else returncode


@contextmanager
def handling(*numbers: int, action: Callable[[int], None] = lambda _: None) -> Iterator[None]:
    """Catch signals for a while. Off the main thread, Python allows no such thing.

    Children are unaffected: a handler is not inherited, and a signal that was ignored stays so.
    """
    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in numbers:
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                before[number] = signal.signal(number, lambda caught, _: action(caught))
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
