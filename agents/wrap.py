"""Runs any agent in this terminal, in such a way that a stop reaches it.

The agent shares this process's group and streams, so the terminal speaks to it directly.
"""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress

import psutil

from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.processes.ending import end
from loopdeck.core.processes.marks import Mark, project_key, stamped
from loopdeck.core.processes.registry import Role, is_alive, registered
from loopdeck.core.processes.search import Search, Sighting
from loopdeck.core.processes.signals import handling, shell_status
from loopdeck.core.processes.stop import see_stop_through
from loopdeck.core.processes.terminal import Terminal, controlling_terminal
from loopdeck.core.project import Project
from loopdeck.core.text import printable

_PR_SET_CHILD_SUBREAPER = 36


def wrap(
    project: Project, command: Sequence[str], *, on_start: Callable[[], None] = lambda: None
) -> int:
    """Run the agent to its end, and return its status as a shell would.

    `on_start` is called once the agent is running and registered.
    """
    if not command or not command[0]:
        raise BadInput("Name the agent's command, as in `loopdeck wrap -- claude`.")
    _refuse_if_stopped(project)
    mark = Mark(gate=False, project=project_key(project), run=os.getpid())
    agent = _Agent()
    with (
        controlling_terminal() as terminal,
        handling(signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP),  # the agent gets these too
        handling(signal.SIGTERM, signal.SIGHUP, action=agent.forward),
        stamped(mark),
        _adopting_orphans(project),
    ):
        with ExitStack() as stack:
            pid = agent.start(command, mark)
            try:
                name = os.path.basename(command[0])
                stack.enter_context(registered(project, Role.AGENT, name, pid))
                # A stop sets its flag and then looks. It finds the agent, or we find the flag.
                _refuse_if_stopped(project)
                on_start()
            except BaseException:
                end(Search(lambda found: found == mark))
                agent.forward(signal.SIGKILL)
                agent.wait(terminal)
                terminal.restore(screen=True)
                raise
            status = agent.wait(terminal)
        see_stop_through(project)
        if cut_short := status > 128 or project.stop_flag.exists():
            _wait_for_editors(terminal, agent, mark)
        terminal.restore(screen=cut_short)
    return status


class _Agent:
    def __init__(self) -> None:
        self.signals: list[int] = []  # those that were sent to this process
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, command: Sequence[str], mark: Mark) -> int:
        try:
            process = subprocess.Popen(command, env=mark.added_to(os.environ), close_fds=False)
        except FileNotFoundError:
            raise BadInput(
                f"Cannot run {printable(command[0])}: not found. Check its name and your PATH."
            ) from None
        except OSError as error:
            raise BadInput(f"Cannot run {printable(command[0])}: {error.strerror}.") from None
        self._process = process
        for number in self.signals:
            os.kill(process.pid, number)
        return process.pid

    def forward(self, number: int) -> None:
        self.signals.append(number)
        if self._process and self._process.returncode is None:
            with suppress(OSError):
                os.kill(self._process.pid, number)

    def wait(self, terminal: Terminal) -> int:
        assert self._process
        while True:
            pid, status = os.waitpid(-1, os.WUNTRACED)  # adopted orphans need reaping too
            if pid != self._process.pid:
                continue
            if not os.WIFSTOPPED(status):
                self._process.returncode = os.waitstatus_to_exitcode(status)
                return shell_status(self._process.returncode)
            if terminal.present:
                _suspend()


def _refuse_if_stopped(project: Project) -> None:
    if project.stop_flag.exists():
        raise Refused("The loop is stopped. Run `loopdeck resume` before starting an agent.")


def _suspend() -> None:
    """Follow the agent into suspension, for the shell watches only us. `fg` wakes both."""
    handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
    signal.raise_signal(signal.SIGTSTP)
    signal.signal(signal.SIGTSTP, handler)


@contextmanager
def _adopting_orphans(project: Project) -> Iterator[None]:
    """On Linux, become the parent of the agent's orphans, so that descent still identifies them.

    Not if the shell left us children, such as the `tee` of `> >(tee log)`: they would pass for
    the agent's.
    """
    if sys.platform != "linux" or psutil.Process().children():
        yield
        return
    prctl = ctypes.CDLL(None).prctl
    prctl.argtypes = [ctypes.c_int, *[ctypes.c_ulong] * 4]
    with registered(project, Role.REAPER, "wrap", os.getpid()):
        prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        try:
            yield
        finally:
            prctl(_PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)


def _wait_for_editors(terminal: Terminal, agent: _Agent, mark: Mark) -> None:
    """An editor that the agent opened would lose the terminal, and its text, if we returned."""
    if not terminal.in_foreground():
        return
    for pid in psutil.pids():
        with suppress(OSError):
            seen = Sighting.of(pid) if os.getpgid(pid) == os.getpgrp() else None
            if seen and pid != os.getpid() and mark in seen.marks and seen.is_editor():
                while is_alive(seen.process) and not agent.signals:
                    time.sleep(0.05)
