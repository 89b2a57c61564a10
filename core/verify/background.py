"""A run of the gates in a process of its own, so that a flood of output never slows its starter.

The run is tied to its starter by a pipe: however the starter ends, the run is cancelled.
"""

import os
import subprocess
import sys
import threading
from pathlib import Path

from loopdeck.core.errors import LoopError, Refused, explain
from loopdeck.core.project import Project
from loopdeck.core.verify.gates import Gate


class BackgroundRun:
    def __init__(self, project: Project, who: str, only: Gate | None = None) -> None:
        places = map(str, (project.root, project.store, project.state))
        # -P keeps the project's own modules from shadowing ours.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, who, only or "", *places],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def cancel(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()

    def wait(self) -> None:
        """Wait for the end. Raises if the gates could not be run."""
        assert self._process.stdout is not None
        with self._process.stdout as output:
            said = output.read().decode(errors="replace").strip()
        self.cancel()
        if self._process.wait():
            raise Refused(said[-500:] or "The run of the gates was killed.")


def _main(who: str, only: str, *places: str) -> None:
    from loopdeck.core.verify.runner import verify

    cancel = threading.Event()

    def cancel_when_abandoned() -> None:
        os.read(0, 1)
        cancel.set()

    threading.Thread(target=cancel_when_abandoned, daemon=True).start()
    try:
        verify(Project(*map(Path, places)), who, cancel, only=Gate(only) if only else None)
    except (LoopError, OSError) as error:
        sys.exit(explain(error))


if __name__ == "__main__":
    _main(*sys.argv[1:])
