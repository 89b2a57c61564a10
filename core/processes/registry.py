"""Records of the processes that work for a project, one small file each.

The dashboard imports this as it starts, so psutil is loaded only once there is a record.
"""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from loopdeck.core.processes.marks import marks_in, project_key
from loopdeck.core.project import Project
from loopdeck.core.store.files import prepare_store
from loopdeck.core.text import printable

if TYPE_CHECKING:
    import psutil

_RECORD_LIMIT = 8192  # bytes


class Role(StrEnum):
    AGENT = "agent"
    GATE = "gate"
    REAPER = "reaper"  # a `wrap` whose every child is the agent or one of its orphans
    STOPPER = "stopper"  # in the middle of a stop


@dataclass(frozen=True)
class Agent:
    name: str
    pid: int
    since: float


@dataclass(frozen=True)
class Record:
    role: Role
    name: str
    pid: int
    identity: int
    since: float
    project: int
    boot: str
    namespace: str

    def is_running(self) -> bool:
        import psutil

        try:
            process = psutil.Process(self.pid)
        except psutil.Error:
            return False
        return identity(process) == self.identity and is_alive(process)


def identity(process: "psutil.Process") -> int:
    """Tells a process from any other that has had its pid since the machine started.

    psutil hashes the pid with the kernel's own start time. `create_time()` would not do: it moves
    when the clock is set.
    """
    return hash(process)


def is_alive(process: "psutil.Process") -> bool:
    import psutil

    try:
        # A process whose first thread has ended looks like a zombie while the others run.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.Error:
        return False


def register(project: Project, role: Role, name: str, pid: int) -> Path | None:
    """Record a process and return the record's file, or None if the process has gone.

    The process needs no mark: a stop reaches a recorded agent and all that descends from it.
    """
    import psutil

    prepare_store(project)
    project.processes.mkdir(exist_ok=True)
    _prune(project)
    try:
        started = identity(psutil.Process(pid))
    except psutil.NoSuchProcess:
        return None
    record = Record(
        role, name[:200], pid, started, time.time(), project_key(project), *_pid_space()
    )
    path = project.processes / f"{role}-{pid}.json"
    path.write_text(json.dumps(asdict(record)))
    return path


@contextmanager
def registered(project: Project, role: Role, name: str, pid: int) -> Iterator[None]:
    path = register(project, role, name, pid)
    try:
        yield
    finally:
        if path:
            with suppress(OSError):
                path.unlink()


def records(project: Project, *roles: Role) -> list[Record]:
    """The records made for this very project since the machine started. Some may have ended."""
    here = (project_key(project), *_pid_space())
    return [
        record
        for _, record in _stored(project)
        if record.role in roles and (record.project, record.boot, record.namespace) == here
    ]


def live_agents(project: Project) -> list[Agent]:
    """Oldest first."""
    running = filter(Record.is_running, records(project, Role.AGENT))
    agents = [Agent(printable(record.name), record.pid, record.since) for record in running]
    return sorted(agents, key=lambda agent: agent.since)


def inside_agent(project: Project) -> bool:
    """Whether this process has the mark of one of the project's agents, or descends from one."""
    key = project_key(project)
    if any(not mark.gate and mark.project == key for mark in marks_in(os.environ)):
        return True
    if not (agents := {agent.pid for agent in live_agents(project)}):
        return False
    import psutil

    with suppress(psutil.Error):
        return any(elder.pid in agents for elder in psutil.Process().parents())
    return False


@cache
def _pid_space() -> tuple[str, str]:
    """The boot and the container in which a pid and a start time mean something.

    macOS needs neither: its start times are dates.
    """
    boot = namespace = ""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return boot, namespace


def _stored(project: Project) -> Iterator[tuple[Path, Record]]:
    try:
        paths = sorted(project.processes.iterdir())
    except OSError:
        return
    for path in paths:
        with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
            if path.is_file() and path.stat().st_size <= _RECORD_LIMIT:
                yield path, _parse(path.read_bytes())


def _parse(data: bytes) -> Record:
    fields = json.loads(data)
    record = Record(**{**fields, "role": Role(fields["role"])})
    types = (type(record.name), type(record.pid), type(record.identity), type(record.since))
    if types != (str, int, int, float) or not (0 < record.pid < 2**31 and 0 < record.since < 2**36):
        raise ValueError("not a process record")
    return record


def _prune(project: Project) -> None:
    boot, namespace = _pid_space()
    for path, record in _stored(project):
        # From inside a sandbox, there is no telling whether a process outside it has ended.
        if record.boot != boot or (record.namespace == namespace and not record.is_running()):
            with suppress(OSError):
                path.unlink()
