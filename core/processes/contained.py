"""Starting a gate's or an agent's command so that nothing of it outlives its time."""

import os
import selectors
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from loopdeck.core.processes.ending import end
from loopdeck.core.processes.marks import Mark, stamp
from loopdeck.core.processes.registry import Role, registered
from loopdeck.core.processes.search import Search, may_have_left_processes
from loopdeck.core.project import Project

_CHUNK = 1024 * 1024  # the most that a pipe holds, so one read empties it
# The command waits for a line, so that it starts nothing until it is stamped and registered.
_LAUNCHER = 'input=$1; shift; read -r _ && exec "$@" <"$input"'
_TETHER = 'read -r _ || kill -s KILL -- "-$1"'


class Contained:
    def __init__(self, process: subprocess.Popen[bytes], mark: Mark) -> None:
        self.process = process
        self.strays = 0  # processes that had to be ended
        self._mark: Mark | None = mark
        self._is_stamped = stamp(process.pid, mark)
        self._pipes = selectors.PollSelector()
        for pipe in filter(None, (process.stdout, process.stderr)):
            self._pipes.register(pipe, selectors.EVENT_READ, pipe is process.stderr)

    def read(self, patience: float) -> Iterator[tuple[bool, bytes]]:
        """What it has printed, and whether on stderr."""
        if not self._pipes.get_map():
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(patience)
            return
        for key, _ in self._pipes.select(patience):
            if data := os.read(key.fd, _CHUNK):
                yield key.data, data
            else:
                self._pipes.unregister(key.fileobj)

    def end(self) -> None:
        """End what is left of it. Its last output can then still be read."""
        mark, pid, self._mark = self._mark, self.process.pid, None
        if mark and (not self._is_stamped or may_have_left_processes(mark, pid)):
            self.strays = end(Search(lambda found: found == mark, sessions=[pid])).count
        # The command itself is never spared, whatever program it has become.
        with suppress(PermissionError, subprocess.TimeoutExpired):
            self.process.kill()
            self.process.wait(1)


@contextmanager
def contained(
    project: Project,
    mark: Mark,
    name: str,
    command: Sequence[str],
    *,
    folder: Path,
    environment: Mapping[str, str],
    stdin: Path = Path(os.devnull),
    stderr: int = subprocess.STDOUT,
) -> Iterator[Contained]:
    """`environment` is the whole of its own. A stop reaches it from its first instruction."""
    with ExitStack() as stack:
        process = subprocess.Popen(
            ["/bin/sh", "-c", _LAUNCHER, "sh", stdin, *command],
            cwd=folder,
            env=mark.added_to(environment),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            bufsize=0,
            start_new_session=True,
        )
        assert process.stdin
        for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
            stack.enter_context(pipe)
        running = Contained(process, mark)
        try:
            stack.enter_context(_tethered(process.pid))
            role = Role.GATE if mark.gate else Role.AGENT
            stack.enter_context(registered(project, role, name, process.pid))
            # A stop sets its flag and then looks. It finds the record, or we find the flag.
            if not project.stop_flag.exists():
                with suppress(BrokenPipeError):
                    process.stdin.write(b"\n")
            process.stdin.close()
            yield running
        finally:
            running.end()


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
