"""Following a gate's log while it is written."""

import os
import re
from pathlib import Path
from typing import NamedTuple

# Every escape sequence but the ones that set colours.
_NOT_COLOUR = re.compile(
    r"\x1b[]P_^X][^\x07\x1b]*(?:\x07|\x1b\\)?"
    r"|\x1b\[(?![\d;:]*m)[0-?]*[ -/]*[@-~]"
    r"|\x1b[ -/]*[0-Z\\-~]"
)
_COLOUR = re.compile(r"\x1b\[[\d;:]*m")
_TAIL_BYTES = 65536


def coloured(line: bytes) -> str:
    """A log's line as a terminal would leave it, with no control sequence but colours."""
    text = line.rstrip(b"\r").rpartition(b"\r")[2].decode(errors="replace")
    return _NOT_COLOUR.sub("", text) if "\x1b" in text else text


def plain(line: bytes) -> str:
    text = coloured(line)
    return _COLOUR.sub("", text) if "\x1b" in text else text


def plain_text(log: bytes) -> str:
    if b"\r" in log or b"\x1b" in log:
        return "\n".join(map(plain, log.split(b"\n")))
    return log.decode(errors="replace")


def last_lines(path: Path, most: int) -> list[str]:
    """The end of a log, as plain text. Only that much of the file is read."""
    try:
        with path.open("rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TAIL_BYTES))
            return plain_text(file.read()).rstrip().splitlines()[-most:]
    except OSError:
        return []


class Log(NamedTuple):
    """A log at one moment. `whole` is shared and only grows; `length` of it belongs here."""

    whole: list[bytes]
    length: int
    unfinished: bytes

    @property
    def size(self) -> int:
        return self.length + bool(self.unfinished)

    def line(self, number: int) -> bytes:
        return self.whole[number] if number < self.length else self.unfinished


class LogFollower:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._inode = self._offset = 0
        self._log = Log([], 0, b"")

    def read(self) -> Log:
        """The log now: the same object as last time if it has not grown."""
        try:
            with self._path.open("rb") as file:
                stat = os.fstat(file.fileno())
                if stat.st_ino != self._inode or stat.st_size < self._offset:
                    self._inode, self._offset, self._log = stat.st_ino, 0, Log([], 0, b"")
                file.seek(self._offset)
                data = file.read(stat.st_size - self._offset)
        except OSError:
            return self._log
        if data:
            self._offset += len(data)
            whole = self._log.whole
            *finished, unfinished = (self._log.unfinished + data).split(b"\n")
            whole += finished
            self._log = Log(whole, len(whole), unfinished)
        return self._log
