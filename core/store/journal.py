"""The history: who did what, and when. One JSON object a line."""

import json
import os
import pwd
from collections.abc import Iterable, Sequence
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from loopdeck.core.clock import timestamp
from loopdeck.core.errors import Refused
from loopdeck.core.live import disk
from loopdeck.core.project import Project
from loopdeck.core.store.files import prepare_store

OPERATOR, AGENT, GATES, LOOPDECK = "operator", "agent", "gates", "loopdeck"


def is_agent(who: str) -> bool:
    """An agent that is known through its hooks speaks under a name of its own."""
    return who not in (OPERATOR, GATES, LOOPDECK)


def require_operator(who: str, action: str) -> None:
    if is_agent(who):
        raise Refused(f"Only the operator can {action}, and this command came from the agent.")


def operator_name() -> str:
    """People who pair in tmux often share a login, so the pane tells them apart: `dev%3`."""
    try:
        name = os.environ.get("LOOPDECK_NAME") or _login()
    except KeyError:  # a container's user may have no name
        name = OPERATOR
    return name[:32] + os.environ.get("TMUX_PANE", "")


@cache
def _login() -> str:
    return pwd.getpwuid(os.getuid()).pw_name


class Event(NamedTuple):
    at: str
    who: str
    kind: str
    text: str
    by: str = ""  # which operator, once it has been written

    def line(self) -> bytes:
        return disk.journal_line(*self[:4], self.by or operator_name() * (self.who == OPERATOR))


_FIELDS = itemgetter(*Event._fields)


def parse_event(line: bytes) -> Event:
    """The event on a line. A torn line stays in the history as what it is."""
    try:
        return Event._make(map(str, _FIELDS({"by": "", **json.loads(line)})))
    except disk.DAMAGE:
        return Event("", LOOPDECK, "torn", "(an entry that was cut short)")


def append(project: Project, events: Iterable[Event]) -> None:
    if lines := [event.line() for event in events]:
        disk.append_to_journal(str(project.store), lines)


def record(project: Project, who: str, kind: str, text: str) -> None:
    """Journal something that changes no state."""
    prepare_store(project)
    append(project, [Event(timestamp(), who, kind, text)])


def _older(project: Project) -> Path:
    return project.store / disk.OLDER_JOURNAL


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
            self._lines = _lines_from(_older(self._project), 0)[0]
        if size > self._offset:
            lines, self._offset = _lines_from(self._project.journal, self._offset)
            if lines:
                self._lines = [*self._lines, *lines]
        return self._lines


def _lines_from(path: Path, offset: int) -> tuple[list[bytes], int]:
    """The whole lines past an offset, and where they end. Of a vast file, only the last."""
    most = 2 * disk.MOST_JOURNAL_BYTES
    if (size := _stat(path)[1]) <= offset:
        return [], offset
    try:
        with path.open("rb") as file:
            file.seek(start := max(offset, size - most))
            data = file.read(size - start)
    except FileNotFoundError:
        return [], offset
    whole = data[: data.rfind(b"\n") + 1]
    return list(filter(None, whole.splitlines())), start + len(whole)


def _stat(path: Path) -> tuple[int, int]:
    try:
        stat = path.stat()
    except OSError:
        return 0, 0
    return stat.st_ino, stat.st_size
