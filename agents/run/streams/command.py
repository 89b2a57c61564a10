"""`loopdeck run -- COMMAND`: any program that takes its prompt on stdin."""

import time
from collections import deque
from collections.abc import Iterable

from loopdeck.agents.run.streams.base import Request, Stream
from loopdeck.agents.run.streams.limits import is_limit_report, limit_end

_LONGEST_ANSWER = 20_000
_LAST_LINES, _LAST_WIDTH = 3, 1000


class CommandStream(Stream):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._tail = ""
        # Kept apart, since the two pipes are not read in the order in which they were written.
        self._last_out: deque[str] = deque(maxlen=_LAST_LINES)
        self._last_errors: deque[str] = deque(maxlen=_LAST_LINES)

    def command(self) -> list[str]:
        return list(self.request.arguments)

    def read(self, line: str) -> Iterable[str]:
        self._tail = f"{self._tail}{line.rstrip()}\n"[-_LONGEST_ANSWER:]
        return _remember(line, self._last_out)

    def read_error(self, line: str) -> Iterable[str]:
        return _remember(line, self._last_errors)

    def finish(self, status: int) -> None:
        self.answer = self._tail.strip()
        last = [*self._last_out, *self._last_errors]
        if status and (reports := list(filter(is_limit_report, last))):
            self.error, self.limited = reports[-1], True
            self.limited_until = limit_end("\n".join(last), time.time())


def _remember(line: str, last: deque[str]) -> list[str]:
    if line.strip():
        last.append(line.strip()[:_LAST_WIDTH])
    return [line]
