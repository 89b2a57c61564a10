"""The driver in a process of its own, so that it can outlive the dashboard that started it.

It is tied to that dashboard by a pipe. Unless it is told to detach, it ends when the pipe closes.
"""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from loopdeck.agents.run.order import Order
from loopdeck.core.drive.state import is_driven
from loopdeck.core.errors import BadInput, LoopError, Refused, explain
from loopdeck.core.project import Project

_STARTED, _DETACH = b"started\n", b"d"


class DetachableDriver:
    def __init__(self, project: Project, order: Order) -> None:
        """Raises if the drive cannot start."""
        self._project, self._order = project, order
        self._start()

    def _start(self) -> None:
        request = json.dumps([str(self._project.root), asdict(self._order)])
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            start_new_session=True,
        )
        assert process.stdin
        assert process.stdout
        process.stdin.write(request.encode() + b"\n")
        with process.stdout:
            if (said := process.stdout.readline()) == _STARTED:
                return
            said += process.stdout.read()
        process.stdin.close()
        error = BadInput if process.wait() == BadInput.exit_status else Refused
        raise error(said.decode(errors="replace").strip() or "The driver was killed.")

    @property
    def running(self) -> bool:
        return self._process.poll() is None and is_driven(self._project)

    @property
    def proved_done(self) -> bool:
        return self._process.poll() == 0

    def restart(self) -> None:
        self.end()
        self._order = replace(self._order, goal="", max_iterations=None)
        self._start()

    def end(self) -> None:
        assert self._process.stdin
        if not self._process.stdin.closed:
            self._process.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(15)

    def detach(self) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError), self._process.stdin as pipe:
            pipe.write(_DETACH)


def _main() -> int:
    from loopdeck.agents.run.driver import drive
    from loopdeck.agents.run.starting import start
    from loopdeck.agents.run.watch import Halt
    from loopdeck.core.processes.signals import handling

    root, fields = json.loads(sys.stdin.readline())
    try:
        with start(Project.at(Path(root)), Order(**fields)) as shift:

            def interrupt(_: int = 0) -> None:
                shift.watch.end(Halt("interrupted", "interrupted"))

            def end_unless_detached() -> None:
                if os.read(0, 1) != _DETACH:
                    interrupt()

            threading.Thread(target=end_unless_detached, daemon=True).start()
            with suppress(BrokenPipeError):
                os.write(1, _STARTED)
            with handling(signal.SIGINT, signal.SIGTERM, signal.SIGHUP, action=interrupt):
                return 1 if drive(shift) else 0
    except (LoopError, OSError) as error:
        print(explain(error))
        return getattr(error, "exit_status", 1)


if __name__ == "__main__":
    sys.exit(_main())
