"""Which agents are there, and what each is doing, as far as hooks and processes tell."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loopdeck.core.interruption import interrupted_at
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
    found = [_presence(project, session, pids) for session in sessions]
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


def _presence(project: Project, session: Session, pids: set[int]) -> Presence:
    doing = session.state
    if session.pid and session.pid not in pids:
        doing = state.GONE
    elif doing not in (state.WAITING, state.GONE) and (
        moment := interrupted_at(session.transcript, session.at)
    ):
        return Presence(session.name, state.WAITING, moment, moment, session.pid)
    elif doing == state.PERMISSION and session.command and _has_started_one(project, session):
        doing = state.RUNNING
    return Presence(
        session.name, doing, session.since, session.at, session.pid, session.command, session.shared
    )


def _has_started_one(project: Project, session: Session) -> bool:
    """No CLI tells its hooks that a permission was granted. The command's process does."""
    import psutil

    start, parent = session.command.split()[:1], session.pid or session.daemon
    with suppress(psutil.Error):
        for child in psutil.Process(parent).children(recursive=True) if parent else ():
            recent = child.create_time() >= session.since - 1  # the boot time is in whole seconds
            line = " ".join(child.cmdline()) if recent else ""
            alike = start and start[0] in line and "loopdeck-hook" not in line
            # A shared daemon runs other projects' commands too.
            if alike and (session.pid or Path(child.cwd()).is_relative_to(project.root)):
                return True
    return False
