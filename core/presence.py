"""Which agents are there, and what each is doing, as far as hooks and processes tell."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from loopdeck.core.live import state
from loopdeck.core.live.state import Live, Session
from loopdeck.core.processes.registry import live_agents
from loopdeck.core.project import Project
from loopdeck.core.text import age

SILENCE = 120  # seconds without an event, after which "working" would be a guess
ALIVE = "alive"  # a wrapped agent without hooks: only its process is known

_WORDS = {
    state.WORKING: "working",
    state.RUNNING: "running a command",
    state.PERMISSION: "waiting for permission",
    state.WAITING: "waiting for you",
    state.PAUSED: "paused",
    state.CHECKED: "being verified",
    ALIVE: "up",
}


class Presence(NamedTuple):
    name: str
    state: str
    since: float
    at: float = 0  # its last event
    pid: int = 0
    command: str = ""
    shared: bool = False

    def is_silent(self, now: float) -> bool:
        return self.state == state.WORKING and now - self.at >= SILENCE

    def describe(self, now: float) -> str:
        if self.state == state.GONE:
            return "gone"
        if self.is_silent(now):
            return f"silent for {age(now - self.at)}"
        return f"{_WORDS.get(self.state, self.state)} {age(now - self.since)}"


def presences(project: Project, live: Live) -> list[Presence]:
    """Those that are there, or else the last one that was."""
    processes = live_agents(project)
    pids = {process.pid for process in processes}
    sessions = [session for _, session in live.sessions]
    found = [_presence(session, pids) for session in sessions]
    there = [(s, p) for s, p in zip(sessions, found, strict=True) if p.state != state.GONE]
    if not any(session.wrapped for session, _ in there):
        pids -= {session.pid for session in sessions}
        found += [Presence(p.name, ALIVE, p.since, pid=p.pid) for p in processes if p.pid in pids]
    present = sorted((p for p in found if p.state != state.GONE), key=lambda p: p.name)
    return present or sorted(found, key=lambda presence: presence.at)[-1:]


def connected(project: Project, live: Live) -> list[Presence]:
    """Those that a pause or a message can reach."""
    return [p for p in presences(project, live) if p.state not in (state.GONE, ALIVE)]


def is_held(agents: Sequence[Presence]) -> bool:
    """Whether a pause has taken hold: there is an agent, and none is in the middle of a step."""
    states = {agent.state for agent in agents} - {state.GONE}
    return bool(states) and states <= {state.PAUSED, state.WAITING}


def _presence(session: Session, pids: set[int]) -> Presence:
    doing = session.state
    if session.pid and session.pid not in pids:
        doing = state.GONE
    elif doing == state.PERMISSION and session.command and _has_started_one(session):
        doing = state.RUNNING
    return Presence(
        session.name, doing, session.since, session.at, session.pid, session.command, session.shared
    )


def _has_started_one(session: Session) -> bool:
    """No CLI tells its hooks that a permission was granted. The command's process does."""
    import psutil

    start = session.command.split()[:1]
    with suppress(psutil.Error):
        for child in psutil.Process(session.pid).children(recursive=True) if session.pid else ():
            recent = child.create_time() >= session.since - 1  # the boot time is in whole seconds
            line = " ".join(child.cmdline()) if recent else ""
            if start and start[0] in line and "loopdeck-hook" not in line:
                return True
    return False
