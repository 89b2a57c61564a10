"""The emergency stop: the flag, then the processes, and only then the slower records."""

from collections.abc import Iterator
from contextlib import suppress

from loopdeck.core.errors import LoopError, Refused
from loopdeck.core.live.state import read_live
from loopdeck.core.presence import connected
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
    summary = "; ".join([ended.summary, *_out_of_reach(project)])
    text = f"stopped ({reason}): {summary}" if reason else f"stopped: {summary}"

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


def _out_of_reach(project: Project) -> Iterator[str]:
    for agent in connected(project, read_live(project.store)):
        if not agent.pid:
            where = (
                "a shared daemon, which was not signalled" if agent.shared else "no known process"
            )
            yield (
                f"{agent.name} runs in {where}: its tools are denied, "
                "but any command that it had started runs on"
            )
