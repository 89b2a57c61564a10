"""The process that keeps the agent running while no stop holds, and clears up at the end.

Its input is a pipe from the dashboard. One byte says that the project is ready, and the pipe's end
says that the dashboard has gone, however that came about.
"""

import os
import select
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from loopdeck.agents.demo.git import NAME
from loopdeck.core.errors import LoopError
from loopdeck.core.processes.marks import Mark, project_key, stamped
from loopdeck.core.processes.registry import Role, registered
from loopdeck.core.processes.signals import handling
from loopdeck.core.processes.stop import end_processes
from loopdeck.core.project import Project
from loopdeck.core.store import files, journal
from loopdeck.core.store.stop_flag import raise_stop_flag
from loopdeck.core.verify.runs import run_lock

_PULSE = 0.05
_AFTER_A_CRASH = 3  # seconds


def clear_away(project: Project) -> None:
    """End all that works on the scratch project, and remove it."""
    if not project.root.exists():
        return
    with suppress(OSError):
        raise_stop_flag(project, "the demo is over")
    end_processes(project)
    with ExitStack() as stack:
        # A run that the operator began is no agent's process. It sees the flag and winds up.
        with suppress(OSError, LoopError):
            stack.enter_context(files.locked(run_lock(project), patience=3, busy=""))
        for _ in range(5):  # a dashboard that is still up may write while we remove
            shutil.rmtree(project.root, ignore_errors=True)


def _abandoned(within: float) -> bool:
    return bool(select.select([0], [], [], within)[0])


def _run_agent(project: Project, speed: str) -> None:
    """Returns when the agent has ended, or the dashboard has."""
    mark = Mark(gate=False, project=project_key(project), run=os.getpid())
    log = project.store / "demo-agent.log"
    with stamped(mark), log.open("wb") as errors:
        agent = subprocess.Popen(
            [sys.executable, "-P", "-m", "loopdeck.agents.demo.agent", project.root, speed],
            env=mark.added_to(os.environ),
            stderr=errors,
        )
    try:
        with registered(project, Role.AGENT, NAME, agent.pid):
            # A stop sets its flag and then looks. It finds the agent, or we find the flag.
            if project.stop_flag.exists():
                return
            while agent.poll() is None and not _abandoned(_PULSE):
                pass
    finally:
        agent.kill()
        agent.wait()
    if agent.returncode > 0:
        cause = log.read_text(errors="replace").strip().rpartition("\n")[2]
        journal.record(project, journal.LOOPDECK, "crash", f"the {NAME} crashed: {cause}")
        _abandoned(_AFTER_A_CRASH)


def _main(root: str, speed: str) -> None:
    project = Project.at(Path(root))
    try:
        with handling(signal.SIGTERM, signal.SIGHUP, action=sys.exit):
            os.read(0, 1)
            while not _abandoned(_PULSE):
                if not project.stop_flag.exists():
                    _run_agent(project, speed)
    finally:
        clear_away(project)


if __name__ == "__main__":
    _main(*sys.argv[1:])
