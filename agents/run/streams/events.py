"""What the CLIs that print a JSON event on each line have in common."""

import json
import os
import re
import shlex
import time
from collections.abc import Iterable, Iterator

from loopdeck.agents.hooks.adapters.payloads import field
from loopdeck.agents.run.streams.base import Request, Stream
from loopdeck.agents.run.streams.limits import limit_end, reports_limit
from loopdeck.core.drive.state import Denial
from loopdeck.core.text import printable, shorten

WIDTH = 400
LONGEST_ANSWER = 100_000
_MOST_LINES, _MOST_DENIALS = 200, 20
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


class EventStream(Stream):
    """A subclass reads fields through `payloads`, for which one of the wrong type is absent."""

    chatter = re.compile("$")  # matches the lines on stderr that add nothing to the events

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.said = ""  # the latest message, which is the answer once the turn has ended
        self._last_complaint = ""

    def take(self, event: object) -> Iterable[str]:
        raise NotImplementedError

    def take_complaint(self, line: str) -> None:
        """Learn from a line of stderr."""

    def advice(self, message: str) -> str:
        """What the user can do about that error, if anything."""
        return ""

    def read(self, line: str) -> Iterable[str]:
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            event = None
        return _readable(self.take(event) if isinstance(event, dict) else [line])

    def read_error(self, line: str) -> Iterable[str]:
        line = _COLOUR.sub("", line[: 10 * WIDTH]).rstrip()
        if not line or self.chatter.match(line):
            return []
        self.take_complaint(line)
        # What follows an error is often a hint or a stack, which says less than the error.
        if "error" in line.lower() or "error" not in self._last_complaint.lower():
            self._last_complaint = line
        return _readable([line])

    def finish(self, status: int) -> None:
        self.answer = self.said
        if not self.error and not status:
            self.proceed()
        elif not self.error and self._last_complaint and not self.limited:
            self.fail(self._last_complaint)

    def fail(self, message: str) -> str:
        """The turn has ended on this. Gives the line to show."""
        message = one_line(message) or "The turn failed, and the CLI did not say why."
        self.error = f"{message} {self.advice(message)}".strip()
        self.note_limit(message)
        return f"error: {self.error}"

    def note_limit(self, message: str) -> None:
        self.proceed()
        if reports_limit(message):
            self.hold(limit_end(message, time.time()))

    def hold(self, until: float | None) -> None:
        self.limited, self.limited_until = True, until

    def proceed(self) -> None:
        self.limited, self.limited_until = False, None

    def deny(self, tool: str, means: str) -> str:
        way = printable(f"Allow it with {means}"[: 5 * WIDTH])
        denial = Denial(tool=one_line(tool), way_to_allow=way)
        if denial not in self.denials and len(self.denials) < _MOST_DENIALS:
            self.denials.append(denial)
        return f"denied: {denial.tool}"

    def deny_without(self, tool: str, option: str, rules: list[str], settings: str) -> str:
        """For a tool that those rules would allow."""
        words = [word for rule in rules for word in (option, rule)]
        once = f"{agent_args(*words)}, or " if rules else ""
        return self.deny(tool, f"{once}a rule in {settings}")

    def deny_outside(self, tool: str, path: str, option: str) -> str | None:
        """For a tool that was refused a file, if the reason is that it lies elsewhere."""
        path = os.path.normpath(os.path.join(self.request.folder, path))
        if self.relative(path) != path or path == str(self.request.folder):
            return None
        return self.deny(tool, agent_args(option, os.path.dirname(path)))

    def relative(self, path: str) -> str:
        return path.removeprefix(f"{self.request.folder}{os.sep}")


def agent_args(*arguments: str) -> str:
    """The option of `loopdeck run` that passes these on, ready to paste into a shell."""
    return '--agent-args "{}"'.format(re.sub(r'["$`\\]', r"\\\g<0>", shlex.join(arguments)))


def one_line(message: str) -> str:
    return printable(shorten(" ".join(message[: 10 * WIDTH].split()), WIDTH))


def items(value: object, *keys: str) -> list[object]:
    found = field(value, *keys)
    return found if isinstance(found, list) else []


def amount(value: object, *keys: str) -> float:
    """Zero unless it is a number that could be a count, a price or a time."""
    found = field(value, *keys)
    return found if isinstance(found, int | float) and 0 < found < 1e15 else 0


def tokens(usage: object, *names: str) -> int:
    return sum(int(amount(usage, name)) for name in names)


def _readable(texts: Iterable[str]) -> list[str]:
    return [line for text in texts for line in _lines(text)]


def _lines(text: str) -> Iterator[str]:
    lines = text.strip("\n").split("\n", _MOST_LINES)
    for line in filter(str.strip, lines[:_MOST_LINES]):
        yield printable(shorten(line.rstrip(), 5 * WIDTH))
    if len(lines) > _MOST_LINES:
        yield "…"
