"""The emergency stop: the flag, then the processes, and only then the slower records."""

import os
from collections.abc import Iterator
from contextlib import suppress

from loopdeck.core.errors import LoopError, Refused, explain
from loopdeck.core.live.state import read_live
from loopdeck.core.presence import connected
from loopdeck.core.processes.stop import end_processes
from loopdeck.core.project import Project
from loopdeck.core.store import journal
from loopdeck.core.store.stop_flag import DEFAULT_REASON, raise_stop_flag

_NO_TURN = "the run ends, and had no agent at work"


def emergency_stop(project: Project, who: str, reason: str = "") -> str:
    """Returns what was done, in words. Raises if a process lives on, or the flag is not up."""
    reason = reason.strip()
    unwritten = ""
    try:
        raise_stop_flag(project, reason or DEFAULT_REASON)
    except OSError as error:
        unwritten = explain(error)
    finally:
        ended = end_processes(project)
    # The agent should not run on while these load.
    from loopdeck.core.drive.state import is_driven
    from loopdeck.core.store.store import Store

    between_turns = not (ended.count or ended.survivors) and is_driven(project)
    summary = "; ".join([_NO_TURN if between_turns else ended.summary, *_out_of_reach(project)])
    text = f"stopped ({reason}): {summary}" if reason else f"stopped: {summary}"

    try:
        with Store(project).edit(who) as draft:
            draft.loop.emergency_stop(reason or DEFAULT_REASON)
            draft.tell("stop", text)
    except (LoopError, OSError):
        # The flag holds the stop, and reaches the state file once that can be read and written.
        with suppress(LoopError, OSError):
            journal.record(project, who, "stop", text)
    if unwritten and not os.path.lexists(project.stop_flag):  # an empty flag holds just as well
        done = summary if ended.count or ended.survivors else "no agent process is known"
        raise Refused(
            f"{done}.\nThe stop is not recorded, so an agent can start again: {unwritten}"
        )
    if ended.survivors:
        raise Refused(text)
    return text


def _out_of_reach(project: Project) -> Iterator[str]:
    try:
        agents = connected(project, read_live(project.store))
    except OSError:
        return
    for agent in agents:
        if not agent.pid:
            where = (
                "a shared daemon, which was not signalled" if agent.shared else "no known process"
            )
            yield (
                f"{agent.name} runs in {where}: its tools are denied, "
                "but any command that it had started runs on"
            )
