"""Counting the dashboards that are open on a project.

Each holds a shared lock on one byte of an empty file. That writes nothing, so a read-only
dashboard counts too, and the kernel takes back the byte of one that is killed.
"""

import fcntl
import os
import struct
import sys
from contextlib import suppress

from loopdeck.core.project import Project

_SPAN = 2**31 - 1
# `struct flock` has the same fields in another order on macOS.
_LAYOUT, _FIELDS = (
    ("hhqqi", ("type", "whence", "start", "length", "pid"))
    if sys.platform == "linux"
    else ("qqihh", ("start", "length", "pid", "type", "whence"))
)


class Onlooker:
    def __init__(self, project: Project) -> None:
        self._path = project.onlookers
        self._descriptor: int | None = None

    def count(self) -> int:
        """This one and the others. The file may come, go and come again."""
        try:
            held = self._descriptor
            if held is None or not os.path.samestat(os.fstat(held), self._path.stat()):
                self.leave()
                held = self._descriptor = os.open(self._path, os.O_RDONLY)
                fcntl.lockf(held, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, hash(os.urandom(8)) % _SPAN)
            return 1 + _others(held, 0, _SPAN)
        except OSError:
            return 1

    def leave(self) -> None:
        if self._descriptor is not None:
            with suppress(OSError):
                os.close(self._descriptor)
            self._descriptor = None


def _others(descriptor: int, start: int, end: int) -> int:
    """The kernel names one lock in a range, so the ranges on both sides are asked about next."""
    if start >= end:
        return 0
    asked = {"type": fcntl.F_WRLCK, "start": start, "length": end - start}
    question = struct.pack(f"{_LAYOUT}0q", *(asked.get(name, 0) for name in _FIELDS))
    answer = struct.unpack_from(_LAYOUT, fcntl.fcntl(descriptor, fcntl.F_GETLK, question))
    found = dict(zip(_FIELDS, answer, strict=True))
    if found["type"] == fcntl.F_UNLCK:
        return 0
    after = found["start"] + found["length"] if found["length"] else end
    return 1 + _others(descriptor, start, found["start"]) + _others(descriptor, after, end)
