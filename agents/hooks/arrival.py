"""The start of a session: finding the CLI's process, and briefing the agent. Once for each."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from loopdeck.agents.briefing import briefing
from loopdeck.core.live import state
from loopdeck.core.live.brief import load_brief
from loopdeck.core.live.outline import load_outline
from loopdeck.core.live.state import Changing, Session
from loopdeck.core.processes import marks
from loopdeck.core.processes.registry import Role, live_agents, register
from loopdeck.core.project import Project
from loopdeck.core.store.journal import record

_SHELLS = ("sh", "bash", "dash", "zsh", "fish")
_PACKAGES = {"claude": "claude-code", "codex": "@openai/codex", "gemini": "gemini-cli"}
_FORGOTTEN = 3600  # seconds of silence, for a session whose process cannot be watched


def arrive(root: str, agent: str, id: str) -> str:
    """Returns the briefing."""
    project = Project.at(Path(root))
    key, pid, daemon = marks.project_key(project), 0, 0
    wrapped = any(mark.project == key for mark in marks.marks_in(os.environ))
    with suppress(psutil.Error):
        chain = _processes_of(agent)
        daemon = next((process.pid for process in chain if "app-server" in process.cmdline()), 0)
        if chain and not daemon and (wrapped or _works_here(chain[-1], project)):
            pid = chain[-1].pid
            register(project, Role.AGENT, agent, pid)
            for process in chain:  # so that a stop finds its orphans too
                if marks.stamp_of(process.pid) is None:
                    marks.stamp(process.pid, marks.Mark(gate=False, project=key, run=0))

    alive = {process.pid for process in live_agents(project)} - {pid}
    with Changing(project.store) as live:
        session = live.session(id)
        fresh = session is None or session.state == state.GONE or session.pid != pid
        for _, other in live.sessions:
            left = other.pid not in alive if other.pid else time.time() - other.at > _FORGOTTEN
            if left and other is not session:
                other.state = state.GONE
        if fresh:
            session = Session(
                agent=agent, pid=pid, shared=bool(daemon), daemon=daemon, wrapped=wrapped
            )
            session.turn_began = time.time()
            session.enter(state.WAITING)
            live.join(id, session)
            live.seen = tuple(dict.fromkeys((*live.seen, agent)))
    if fresh and session:
        record(project, session.name, "agent", "has connected")
    store = str(project.store)
    return briefing(load_brief(root, store).policy, load_outline(root, store))


def _processes_of(agent: str) -> list[psutil.Process]:
    """The CLI that started this hook, and then its launchers. Empty unless that is certain."""
    chain = []
    elder = psutil.Process().parent()
    while elder:  # `parents()` would read them all
        command = elder.cmdline() or [""]
        if _is_cli(agent, command):
            chain.append(elder)
        elif chain or os.path.basename(command[0]) not in _SHELLS or len(command) < 3:
            break
        elder = elder.parent()
    return chain[:2] if agent != "claude" else chain[:1]  # a Claude above Claude is another one


def _is_cli(agent: str, command: list[str]) -> bool:
    program = command[0]
    if os.path.basename(program) in ("node", "bun"):
        program = next((word for word in command[1:] if not word.startswith("-")), "")
    return os.path.basename(program).startswith(agent) or f"/{_PACKAGES[agent]}" in program


def _works_here(process: psutil.Process, project: Project) -> bool:
    """An agent of another project may call in, when it runs a command here."""
    return Project.find(Path(process.cwd())).root == project.root
