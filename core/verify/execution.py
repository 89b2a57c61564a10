"""Runs one command of a gate, logs its output and leaves nothing of it running."""

import os
import selectors
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from loopdeck.core.processes.ending import end
from loopdeck.core.processes.marks import RUN_BITS, Mark, project_key, stamp
from loopdeck.core.processes.registry import Role, registered
from loopdeck.core.processes.search import Search, may_have_left_processes
from loopdeck.core.processes.signals import shell_status
from loopdeck.core.project import Project
from loopdeck.core.store.files import replace

LOG_LIMIT = 16 * 1024 * 1024

_CHUNK = 1024 * 1024  # the most that a pipe holds, so one read empties it
_POLL = 0.02
# The command waits for a line, so that it starts nothing until it is stamped and registered.
_LAUNCHER = 'read -r _ && exec /bin/sh -c "$1" </dev/null'
_TETHER = 'read -r _ || kill -s KILL -- "-$1"'

Ending = Literal["exited", "timeout", "cancelled"]


@dataclass(frozen=True)
class Exit:
    status: int | None  # as a shell reports it; None unless the command exited
    ending: Ending
    seconds: float
    dropped: int  # bytes cut from the log's start
    strays: int  # processes that outlived the command's exit and had to be ended


def execute(
    project: Project,
    command: str,
    *,
    environment: Mapping[str, str],
    log: Path,
    timeout: float,
    cancel: threading.Event,
) -> Exit:
    """Run `command` with `sh` in the project's root. `environment` is the whole of its own."""
    if cancel.is_set():
        log.touch()
        return Exit(None, "cancelled", 0, 0, 0)
    started = time.monotonic()
    run = int.from_bytes(os.urandom(4)) % (1 << RUN_BITS)
    mark = Mark(gate=True, project=project_key(project), run=run)
    with ExitStack() as stack:
        output = _Log(log)
        stack.callback(output.close)
        shell = subprocess.Popen(
            ["/bin/sh", "-c", _LAUNCHER, "sh", command],
            cwd=project.root,
            env=mark.added_to(environment),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )
        assert shell.stdin
        assert shell.stdout
        stack.enter_context(shell.stdout)
        stack.enter_context(shell.stdin)
        pipe = shell.stdout.fileno()
        os.set_blocking(pipe, False)
        is_stamped = stamp(shell.pid, mark)
        try:
            stack.enter_context(_tethered(shell.pid))
            stack.enter_context(registered(project, Role.GATE, command, shell.pid))
            with suppress(BrokenPipeError):  # a stop got there first
                shell.stdin.write(b"\n")
            ending = _follow(shell, pipe, output, started + timeout, cancel)
            seconds = time.monotonic() - started
        finally:
            ended = 0
            if not is_stamped or may_have_left_processes(mark, shell.pid):
                ended = end(Search(lambda found: found == mark, sessions=[shell.pid])).count
            # The command itself is never spared, whatever program it has become.
            with suppress(PermissionError, subprocess.TimeoutExpired):
                shell.kill()
                shell.wait(1)
        output.copy_from(pipe)
    if ending == "exited":
        return Exit(shell_status(shell.returncode), ending, seconds, output.dropped, ended)
    return Exit(None, ending, seconds, output.dropped, 0)


def _follow(
    shell: subprocess.Popen[bytes], pipe: int, log: "_Log", deadline: float, cancel: threading.Event
) -> Ending:
    """Waits for the shell and not for the end of its output, which a child may hold open."""
    pipe_is_open = True
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while not cancel.is_set():
            if shell.poll() is not None:
                return "exited"
            if time.monotonic() >= deadline:
                return "timeout"
            if not pipe_is_open:
                with suppress(subprocess.TimeoutExpired):
                    shell.wait(_POLL)
            elif selector.select(_POLL):
                pipe_is_open = log.copy_from(pipe)
    return "cancelled"


@contextmanager
def _tethered(group: int) -> Iterator[None]:
    """Have a process group killed if this process dies: the kernel then closes a watched pipe."""
    tether = subprocess.Popen(
        ["/bin/sh", "-c", _TETHER, "loopdeck-tether", str(group)],
        env={},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with tether:
        try:
            yield
        finally:
            tether.kill()


class _Log:
    """A file that grows by appending and, past the limit, keeps only its latest half."""

    def __init__(self, path: Path) -> None:
        self.dropped = 0
        self._path = path
        self._file = path.open("a+b")
        self._notice = b""

    def copy_from(self, pipe: int) -> bool:
        """Append what the pipe holds. False once it has no writers."""
        try:
            data = os.read(pipe, _CHUNK)
        except BlockingIOError:
            return True
        self._file.write(data)
        self._file.flush()
        if self._file.tell() > LOG_LIMIT:
            self._cut()
        return bool(data)

    def close(self) -> None:
        self._file.close()

    def _cut(self) -> None:
        size = self._file.tell()
        self._file.seek(size - LOG_LIMIT // 2)
        tail = self._file.read()
        # Where one line fills the whole half, part of it is better than nothing.
        tail = tail.partition(b"\n")[2] or tail
        self.dropped += size - len(tail) - len(self._notice)
        self._notice = f"[loopdeck dropped the first {self.dropped:,} bytes of output]\n".encode()
        replace(self._path, self._notice + tail)
        self._file.close()
        self._file = self._path.open("a+b")
