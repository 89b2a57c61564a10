"""Finds the processes of an agent or a gate, and no others."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

import psutil

from loopdeck.core.processes import spared
from loopdeck.core.processes.marks import Mark, marks_in, stamp_of
from loopdeck.core.processes.registry import Record, Role, identity, is_alive
from loopdeck.core.text import printable

T = TypeVar("T")


@dataclass(frozen=True)
class Sighting:
    """A process as it was when first seen."""

    process: psutil.Process
    name: str
    parent: int
    session: int
    environment: Mapping[str, str]
    marks: list[Mark]  # innermost first

    @classmethod
    def of(cls, pid: int) -> "Sighting | None":
        try:
            process = psutil.Process(pid)
            with process.oneshot():
                if process.status() == psutil.STATUS_ZOMBIE and not is_alive(process):
                    return None
                name, parent = process.name(), process.ppid()
            environment: Mapping[str, str] = _or(process.environ, {})
            marks = [mark for mark in (stamp_of(pid), *marks_in(environment)) if mark]
            return cls(process, name, parent, os.getsid(pid), environment, marks)
        except (psutil.Error, OSError):
            return None

    @property
    def label(self) -> str:
        return f"{printable(self.name)} (pid {self.process.pid})"

    @property
    def command(self) -> list[str]:
        return _or(self.process.cmdline, [])

    def is_editor(self) -> bool:
        return spared.is_editor(self.name, self.command, self.environment)


@dataclass(frozen=True)
class _Lineage:
    """What a process hands down to its children."""

    claimed: bool = False
    sheltered: bool = False  # at or below a process that is spared
    void: frozenset[Mark] = frozenset()  # marks that came through a spared process prove nothing


class Search:
    """Each look judges only processes not seen before, so it keeps up with a tree that forks.

    A verdict is remembered, so an orphan stays claimed once its parent has been ended.
    """

    def __init__(
        self,
        wanted: Callable[[Mark], bool],
        records: Iterable[Record] = (),
        sessions: Collection[int] = (),
    ) -> None:
        self.left: list[str] = []  # what was spared although it came from the agent or gate
        self.complete = False  # whether nothing ended unread in the last look, perhaps forking
        self._wanted = wanted
        self._roles = {(record.pid, record.identity): record.role for record in records}
        self._sessions = set(sessions)
        self._wraps: dict[int, Mark] = {}
        self._lineages: dict[int, _Lineage] = {}

    def look(self) -> list[Sighting]:
        """The processes newly found to be the agent's or gate's, parents first."""
        pids = psutil.pids()
        self._lineages = {pid: self._lineages[pid] for pid in pids if pid in self._lineages}
        new = {pid: Sighting.of(pid) for pid in pids if pid not in self._lineages}
        unjudged = {pid: seen for pid, seen in new.items() if seen}
        self.complete = len(unjudged) == len(new)
        self._lineages |= {pid: _Lineage() for pid in new if pid not in unjudged}
        for pid, seen in unjudged.items():
            for mark in seen.marks:
                if not mark.gate and mark.run in (pid, seen.parent):
                    self._wraps[mark.run] = mark

        found = []
        while unjudged:
            line = [unjudged.pop(next(iter(unjudged)))]
            while elder := unjudged.pop(line[-1].parent, None) or unjudged.pop(
                line[-1].session, None
            ):
                line.append(elder)
            found += [seen for seen in reversed(line) if self._judge(seen)]
        return found

    def _judge(self, seen: Sighting) -> bool:
        pid = seen.process.pid
        role = self._roles.get((pid, identity(seen.process)))
        lineage = self._lineages[pid] = self._lineage(seen, role)
        # A session is joined only by descent. But one led by an agent or a `wrap` may have been
        # the user's before an `exec`, and still hold their jobs.
        if lineage.claimed and seen.session == pid and role in (None, Role.GATE):
            self._sessions.add(pid)
        onlooker = pid == os.getpid() or pid in self._wraps or role in (Role.REAPER, Role.STOPPER)
        return lineage.claimed and not onlooker

    def _lineage(self, seen: Sighting, role: Role | None) -> _Lineage:
        if role in (Role.AGENT, Role.GATE, Role.REAPER):
            return _Lineage(claimed=True)
        above = self._lineages.get(seen.parent, _Lineage())
        descends = above.claimed or (seen.session in self._sessions and not above.sheltered)
        marked = any(self._wanted(mark) for mark in seen.marks if mark not in above.void)
        if not (descends or marked):
            return above

        own = self._wraps.get(seen.process.pid) or (seen.marks[0] if seen.marks else None)
        if own and not own.gate and not self._wanted(own):
            self.left.append(f"another project's agent (pid {seen.process.pid})")
        elif seen.process.pid in self._wraps:
            return _Lineage()  # its children answer for themselves: some may be a pipeline's
        elif _is_the_users(seen, in_gate=bool(own and own.gate), descends=descends):
            self.left.append(seen.label)
        else:
            return _Lineage(claimed=True)
        return _Lineage(sheltered=True, void=above.void | frozenset(seen.marks))


def _is_the_users(seen: Sighting, *, in_gate: bool, descends: bool) -> bool:
    command = seen.command
    if spared.is_workspace(seen.name, command):
        return True
    if not in_gate and seen.is_editor():  # a gate has no terminal in which to show one
        return True
    # Agents drive shells of their own. One that has only the mark is in a window they opened.
    return (
        not descends
        and spared.is_interactive_shell(seen.name, command)
        and _or(seen.process.terminal, None) is not None
    )


def may_have_left_processes(mark: Mark, session: int) -> bool:
    """A far quicker test than a search, for a gate that was stamped."""
    for pid in psutil.pids():
        with suppress(OSError):
            if stamp_of(pid) == mark or os.getsid(pid) == session:
                return True
    return False


def _or(read: Callable[[], T], otherwise: T) -> T:
    try:
        return read()
    except (psutil.Error, OSError):
        return otherwise
