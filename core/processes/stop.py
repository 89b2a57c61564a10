"""The emergency stop's second half: once the flag is set, the processes are ended."""

import os
import signal
import time
from contextlib import ExitStack, suppress

from loopdeck.core.errors import LoopError
from loopdeck.core.processes.ending import Ended, end
from loopdeck.core.processes.marks import project_key
from loopdeck.core.processes.registry import Record, Role, records, registered
from loopdeck.core.processes.search import Search
from loopdeck.core.processes.signals import handling
from loopdeck.core.project import Project

__all__ = ["Ended", "end_processes", "end_stray_gates", "has_marked_processes", "see_stop_through"]

_STOPPER_PATIENCE = 5  # seconds; a stopper that takes longer is suspended or stuck


def end_processes(project: Project) -> Ended:
    """End every process of the project's agents and gates, except the caller."""
    key = project_key(project)
    # An agent that calls this passes the signals on to its children as it ends, and so to us.
    with handling(signal.SIGTERM, signal.SIGHUP, signal.SIGINT), ExitStack() as stack:
        with suppress(OSError, LoopError):  # a full disk must not prevent a stop
            stack.enter_context(registered(project, Role.STOPPER, "stop", os.getpid()))
        return end(Search(lambda mark: mark.project == key, records(project, *Role)))


def has_marked_processes(project: Project) -> bool:
    """Marks outlast the store, which an agent's `git clean -x` removes."""
    key = project_key(project)
    return bool(Search(lambda mark: mark.project == key).look())


def end_stray_gates(project: Project) -> int:
    """End the gate processes that a killed runner left. Hold the run lock: all count as strays."""
    key = project_key(project)
    gates = records(project, Role.GATE)
    return end(Search(lambda mark: mark.gate and mark.project == key, gates)).count


def see_stop_through(project: Project) -> None:
    """Wait for any stop under way, and finish one whose process was killed half way."""
    deadline = time.monotonic() + _STOPPER_PATIENCE
    while any(map(Record.is_running, records(project, Role.STOPPER))):
        if time.monotonic() >= deadline:
            break
        time.sleep(0.01)
    if records(project, Role.STOPPER) and project.stop_flag.exists():
        end_processes(project)
