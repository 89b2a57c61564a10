"""Runs one command of a gate, logs its output and leaves nothing of it running."""

import threading
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from loopdeck.core.processes.contained import Contained, contained
from loopdeck.core.processes.marks import Mark
from loopdeck.core.processes.signals import shell_status
from loopdeck.core.project import Project
from loopdeck.core.store.capped_log import CappedLog

LOG_LIMIT = 16 * 1024 * 1024

_POLL = 0.02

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
    with (
        closing(CappedLog(log, LOG_LIMIT)) as output,
        contained(
            project,
            Mark.fresh(project, gate=True),
            command,
            ["/bin/sh", "-c", command],
            folder=project.root,
            environment=environment,
        ) as shell,
    ):
        ending = _follow(shell, output, started + timeout, cancel)
        seconds = time.monotonic() - started
        shell.end()
        for _, data in shell.read(0):
            output.write(data)
    if ending == "exited":
        status = shell_status(shell.process.returncode)
        return Exit(status, ending, seconds, output.dropped, shell.strays)
    return Exit(None, ending, seconds, output.dropped, 0)


def _follow(shell: Contained, log: CappedLog, deadline: float, cancel: threading.Event) -> Ending:
    """Waits for the shell and not for the end of its output, which a child may hold open."""
    while not cancel.is_set():
        if shell.process.poll() is not None:
            return "exited"
        if time.monotonic() >= deadline:
            return "timeout"
        for _, data in shell.read(_POLL):
            log.write(data)
    return "cancelled"
