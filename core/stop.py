"""The emergency stop: the flag, then the processes, and only then the slower records."""

from contextlib import suppress

from loopdeck.core.errors import LoopError, Refused
from loopdeck.core.processes.stop import end_processes
from loopdeck.core.project import Project
from loopdeck.core.store import journal
from loopdeck.core.store.stop_flag import DEFAULT_REASON, raise_stop_flag


def emergency_stop(project: Project, who: str, reason: str = "") -> str:
    """Returns what was done, in words. Raises if a process could not be ended."""
    reason = reason.strip()
    try:
        raise_stop_flag(project, reason or DEFAULT_REASON)
    finally:
        ended = end_processes(project)
    text = f"stopped ({reason}): {ended.summary}" if reason else f"stopped: {ended.summary}"

    from loopdeck.core.store.store import Store  # the agent should not run on while this loads

    try:
        with Store(project).edit(who) as draft:
            draft.loop.emergency_stop(reason or DEFAULT_REASON)
            draft.tell("stop", text)
    except (LoopError, OSError):
        # The flag holds the stop, and reaches the state file once that can be read and written.
        with suppress(LoopError, OSError):
            journal.record(project, who, "stop", text)
    if ended.survivors:
        raise Refused(text)
    return text
