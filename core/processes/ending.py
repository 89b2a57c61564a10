"""Ends what a search finds: asks first, then kills."""

import signal
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

from loopdeck.core import text
from loopdeck.core.processes.registry import is_alive
from loopdeck.core.processes.search import Search, Sighting

GRACE = 0.5  # seconds from SIGTERM to SIGKILL
_PATIENCE = 2  # seconds after SIGKILL, used up only by a process that is stuck in the kernel
_POLL = 0.005


@dataclass(frozen=True)
class Ended:
    count: int = 0
    survivors: tuple[str, ...] = ()  # could not be ended: "sudo (pid 41)"
    left: tuple[str, ...] = ()  # spared on purpose: "vim (pid 42)"

    @property
    def summary(self) -> str:
        parts = []
        if self.count:
            parts.append(f"ended {text.count(self.count, 'process', 'processes')}")
        if self.survivors:
            parts.append(f"could not end {text.some(self.survivors)}")
        if not parts:
            parts.append("no agent process is known: only the flag is set")
        if self.left:
            parts.append(f"left running: {text.some(self.left)}")
        return "; ".join(parts)


def end(search: Search) -> Ended:
    """Returns once a look finds nothing new and all that was found has gone."""
    signalled: list[Sighting] = []
    forbidden: list[Sighting] = []
    running: list[Sighting] = []
    killing = False
    found = search.look()
    deadline = time.monotonic() + GRACE
    while found or running or not search.complete:
        for seen in found:
            try:
                _signal(seen, killing)
                signalled.append(seen)
                running.append(seen)
            except psutil.AccessDenied:
                forbidden.append(seen)
            except psutil.NoSuchProcess:
                pass
        if time.monotonic() >= deadline:
            if killing:
                break
            killing = True
            for seen in running:
                with suppress(psutil.Error):
                    _signal(seen, killing)
            deadline = time.monotonic() + _PATIENCE
        # A process that forks and exits over and over is caught only by looking without a pause.
        if search.complete and not found:
            time.sleep(_POLL)
            running = _alive(running)
        found = search.look()

    stuck = _alive(running)
    survivors = tuple(seen.label for seen in (*stuck, *_alive(forbidden)))
    return Ended(len(signalled) - len(stuck), survivors, tuple(search.left))


def _signal(seen: Sighting, killing: bool) -> None:
    """psutil checks the start time before each signal, so a reused pid gets none."""
    seen.process.send_signal(signal.SIGKILL if killing else signal.SIGTERM)
    if not killing:
        with suppress(psutil.Error):
            seen.process.send_signal(signal.SIGCONT)  # a suspended process cannot act on SIGTERM


def _alive(sightings: list[Sighting]) -> list[Sighting]:
    return [seen for seen in sightings if is_alive(seen.process)]
