"""The history: who did what, and when. One JSON object a line."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from loopdeck.core.clock import timestamp
from loopdeck.core.project import Project
from loopdeck.core.store.files import read_if_present, store_lock
from loopdeck.core.text import shorten

OPERATOR, AGENT, GATES, LOOPDECK = "operator", "agent", "gates", "loopdeck"

MOST_BYTES = 2 * 2**20  # of each of the two generations
_LONGEST_TEXT = 1000


class Event(NamedTuple):
    at: str
    who: str
    kind: str
    text: str

    def line(self) -> bytes:
        return json.dumps({**self._asdict(), "text": shorten(self.text, _LONGEST_TEXT)}).encode()


def parse_event(line: bytes) -> Event:
    """The event on a line. A torn line stays in the history as what it is."""
    try:
        written = json.loads(line)
        return Event(*(str(written[name]) for name in Event._fields))
    except (ValueError, KeyError, TypeError, RecursionError):
        return Event("", LOOPDECK, "torn", "(an entry that was cut short)")


def append(project: Project, events: Iterable[Event]) -> None:
    """Add to the journal. The caller holds the store's lock."""
    data = b"".join(event.line() + b"\n" for event in events)
    if not data:
        return
    with project.journal.open("a+b") as file:
        if (size := file.tell()) and os.pread(file.fileno(), 1, size - 1) != b"\n":
            data = b"\n" + data
        file.write(data)
    if size + len(data) > MOST_BYTES:
        project.journal.replace(_older(project))


def record(project: Project, who: str, kind: str, text: str) -> None:
    """Journal something that changes no state."""
    with store_lock(project):
        append(project, [Event(timestamp(), who, kind, text)])


def _older(project: Project) -> Path:
    return project.journal.with_suffix(".1.jsonl")


class JournalReader:
    """Follows the journal. Lines stay unparsed, since a screen shows few of them."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._lines: Sequence[bytes] = ()
        self._files: tuple[int, int] | None = None
        self._offset = 0

    def read(self) -> Sequence[bytes]:
        """Every whole line: the same object as last time if there are no new ones."""
        (older, _), (inode, size) = map(_stat, (_older(self._project), self._project.journal))
        if (older, inode) != self._files or size < self._offset:
            self._files, self._offset = (older, inode), 0
            self._lines = (read_if_present(_older(self._project)) or b"").splitlines()
        if size > self._offset:
            try:
                with self._project.journal.open("rb") as file:
                    file.seek(start := max(self._offset, size - 2 * MOST_BYTES))
                    data = file.read()
            except FileNotFoundError:
                return self._lines
            if whole := data[: data.rfind(b"\n") + 1]:
                self._offset = start + len(whole)
                self._lines = [*self._lines, *filter(None, whole.splitlines())]
        return self._lines


def _stat(path: Path) -> tuple[int, int]:
    try:
        stat = path.stat()
    except OSError:
        return 0, 0
    return stat.st_ino, stat.st_size
