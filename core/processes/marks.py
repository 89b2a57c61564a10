"""The mark that an agent or a gate passes on to everything it starts.

It travels in the environment. On Linux it is also stamped on the limit of file locks, which is
inherited but not enforced, so it outlasts `env -i` and a daemon that rewrites its title.
"""

import os
import resource
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import blake2b
from typing import NamedTuple

from loopdeck.core.project import Project

AGENT_VARIABLE = "LOOPDECK_AGENT_MARK"
GATE_VARIABLE = "LOOPDECK_GATE_MARK"

# A limit holds 63 bits. The highest is always set, which no limit chosen by a person has.
RUN_BITS = 22  # enough for any pid
_PROJECT_BITS = 39
_GATE_BIT = 1 << 61
_MARK_BIT = 1 << 62
_RLIMIT_LOCKS = 10  # `resource` has no name for it


def project_key(project: Project) -> int:
    """Comes from the store's path, so a copy has another and a recreated store has the same."""
    digest = blake2b(bytes(project.store), digest_size=8).digest()
    return int.from_bytes(digest) % (1 << _PROJECT_BITS)


class Mark(NamedTuple):
    gate: bool
    project: int
    run: int  # the pid of an agent's `wrap`, or else random

    @classmethod
    def fresh(cls, project: Project, *, gate: bool) -> "Mark":
        return cls(gate, project_key(project), int.from_bytes(os.urandom(4)) % (1 << RUN_BITS))

    @classmethod
    def parse(cls, number: int) -> "Mark | None":
        if not _MARK_BIT <= number < 2 * _MARK_BIT - 1:  # all ones is "unlimited" on some systems
            return None
        project, run = divmod(number % _GATE_BIT, 1 << RUN_BITS)
        return cls(bool(number & _GATE_BIT), project, run)

    @property
    def number(self) -> int:
        return _MARK_BIT | self.gate * _GATE_BIT | self.project << RUN_BITS | self.run

    def added_to(self, environment: Mapping[str, str]) -> dict[str, str]:
        # An agent started from a gate leaves that gate, so a gate's mark is always the inner one.
        marked = {name: value for name, value in environment.items() if name != GATE_VARIABLE}
        return marked | {GATE_VARIABLE if self.gate else AGENT_VARIABLE: str(self.number)}


def marks_in(environment: Mapping[str, str]) -> list[Mark]:
    """Innermost first."""
    marks = []
    for variable in (GATE_VARIABLE, AGENT_VARIABLE):
        with suppress(KeyError, ValueError):
            marks.append(Mark.parse(int(environment[variable])))
    return [mark for mark in marks if mark]


def stamp_of(pid: int) -> Mark | None:
    if sys.platform == "linux":
        with suppress(OSError):
            return Mark.parse(resource.prlimit(pid, _RLIMIT_LOCKS)[0])
    return None


def stamp(pid: int, mark: Mark) -> bool:
    """Stamp a process, and so its future children. False where that cannot be done."""
    if sys.platform == "linux":
        with suppress(OSError, ValueError):
            resource.prlimit(pid, _RLIMIT_LOCKS, (mark.number, resource.RLIM_INFINITY))
            return True
    return False


@contextmanager
def stamped(mark: Mark) -> Iterator[None]:
    """Stamp this process for a while."""
    before = resource.getrlimit(_RLIMIT_LOCKS) if sys.platform == "linux" else None
    changed = stamp(0, mark)
    try:
        yield
    finally:
        if changed and before:
            resource.setrlimit(_RLIMIT_LOCKS, before)
