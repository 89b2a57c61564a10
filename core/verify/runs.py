"""The record of loopdeck's own runs of the gates. Only the holder of the run lock writes it."""

import fcntl
import shutil
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from loopdeck.core.errors import Refused
from loopdeck.core.project import Project
from loopdeck.core.store import files
from loopdeck.core.verify.gates import Gate

MOST_RUNS = 100
MOST_RUNS_WITH_LOGS = 10


class CheckState(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    PASSED = "passed"
    FAILED = "failed"
    NOT_RUN = "not_run"  # the build failed
    CANCELLED = "cancelled"


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class CheckRun(Stored):
    gate: Gate
    command: str
    state: CheckState = CheckState.WAITING
    started: float | None = None
    seconds: float | None = None
    summary: str = ""  # "41 passed, 2 failed", "timed out after 10m"


class Run(Stored):
    number: int
    loop: str  # the id of the loop that it was for, if there was one
    iteration: int
    who: str
    started: float
    seconds: float | None = None
    state: Literal["running", "finished", "cancelled"] = "running"
    checks: tuple[CheckRun, ...]

    def passed(self, gate: Gate) -> bool:
        return all(check.state is CheckState.PASSED for check in self.checks if check.gate is gate)

    @property
    def green(self) -> bool:
        return self.state == "finished" and bool(self.checks) and all(map(self.passed, Gate))

    def cut_short(self) -> "Run":
        """This run as it stands if nothing more will happen in it."""
        unfinished = (CheckState.WAITING, CheckState.RUNNING)
        checks = tuple(
            check.model_copy(update={"state": CheckState.CANCELLED})
            if check.state in unfinished
            else check
            for check in self.checks
        )
        return self.model_copy(update={"state": "cancelled", "checks": checks})

    def outcome(self) -> str:
        """`green`, `red: lint and tests failed`, `cancelled`."""
        if self.state != "finished":
            return self.state
        failed = dict.fromkeys(c.gate.label for c in self.checks if c.state is CheckState.FAILED)
        return "green" if self.green else f"red: {' and '.join(failed)} failed"


class _History(Stored):
    runs: tuple[Run, ...]


def run_lock(project: Project) -> Path:
    return project.store / "run.lock"


def run_folder(project: Project, number: int) -> Path:
    return project.runs / str(number)


def log_paths(project: Project, run: Run) -> list[Path]:
    folder = run_folder(project, run.number)
    return [folder / f"{n + 1}-{check.gate}.log" for n, check in enumerate(run.checks)]


def cancel_path(project: Project, number: int) -> Path:
    return run_folder(project, number) / "cancel"


def runner_is_alive(project: Project) -> bool:
    try:
        with run_lock(project).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def load_runs(project: Project) -> tuple[Run, ...]:
    """Oldest first. A run whose runner has died is shown as cancelled."""
    runs = _read(project)
    if runs and runs[-1].state == "running" and not runner_is_alive(project):
        runs = _read(project)  # it may have finished between the two looks
        return tuple(run.cut_short() if run.state == "running" else run for run in runs)
    return runs


def _read(project: Project) -> tuple[Run, ...]:
    data = files.read_if_present(project.run_history)
    try:
        return _History.model_validate_json(data).runs if data else ()
    except ValidationError:
        return ()  # not loopdeck's writing, so it proves nothing


def save_runs(project: Project, runs: Sequence[Run]) -> None:
    history = _History(runs=tuple(runs[-MOST_RUNS:]))
    files.replace(project.run_history, history.model_dump_json().encode())


def drop_old_logs(project: Project, newest: int) -> None:
    kept = {str(number) for number in range(newest - MOST_RUNS_WITH_LOGS + 1, newest)}
    for folder in project.runs.glob("*"):
        if folder.name not in kept:
            shutil.rmtree(folder, ignore_errors=True)


def cancel_run(project: Project) -> str:
    """Ask the runner to end its gates, whichever terminal it was started from."""
    runs = load_runs(project)
    if not runs or runs[-1].state != "running":
        raise Refused("The gates are not running.")
    cancel_path(project, runs[-1].number).touch()
    return "cancelling the gates"
