"""One showing of the demo, as the dashboard's process holds it."""

import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Self

from loopdeck.agents.demo import keeper
from loopdeck.agents.demo.scratch import set_up
from loopdeck.core.project import Project

_KEEPER_PATIENCE = 10  # seconds


class Demo:
    """A scratch project with the scripted agent at work on it, for the length of a `with`."""

    project: Project

    def __init__(self, speed: float = 1) -> None:
        self._speed = speed
        self._keeper: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        self.project = Project.at(Path(tempfile.mkdtemp(prefix="loopdeck-demo-")))
        try:
            # The keeper comes first, to clear up even if this process is killed during the set-up.
            self._keeper = subprocess.Popen(
                [sys.executable, "-P", "-m", keeper.__name__, self.project.root, str(self._speed)],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
            set_up(self.project, self._speed)
            assert self._keeper.stdin is not None
            self._keeper.stdin.write(b"\n")
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the agent and remove the project. Safe to repeat, and from a signal handler."""
        if self._keeper and self._keeper.stdin:
            self._keeper.stdin.close()
            with suppress(subprocess.TimeoutExpired):
                self._keeper.wait(_KEEPER_PATIENCE)
        keeper.clear_away(self.project)  # in case the keeper was killed
