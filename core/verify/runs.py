"""The record of loopdeck's own runs of the gates. Only the holder of the run lock writes it."""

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

FLAKY = "Flaky: it failed, then passed on the same content"  # an issue's verdict_reason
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
    flaky: tuple[str, ...] = ()  # tests that passed, having failed on the same content


class Run(Stored):
    number: int
    loop: str  # the id of the loop that it was for, if there was one
    iteration: int
    who: str
    started: float
    seconds: float | None = None
    state: Literal["running", "finished", "cancelled"] = "running"
    checks: tuple[CheckRun, ...]
    only: Gate | None = None  # a rerun of one gate
    content: int = 0  # the same for consecutive runs on the same content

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
        if not self.green:
            return f"red: {' and '.join(failed)} failed"
        return f"{self.only.label} passed, alone" if self.only else "green"


class _History(Stored):
    runs: tuple[Run, ...]


def run_lock(project: Project) -> Path:
    return project.store / "run.lock"


def run_folder(project: Project, number: int) -> Path:
    return project.runs / str(number)


def log_paths(project: Project, run: Run) -> list[Path]:
    folder = run_folder(project, run.number)
    return [folder / f"{n + 1}-{check.gate}.log" for n, check in enumerate(run.checks)]


def snapshot_path(project: Project, run: Run) -> Path:
    """The tree's content as the run began."""
    return run_folder(project, run.number) / "tree.json"


def cancel_path(project: Project, number: int) -> Path:
    return run_folder(project, number) / "cancel"


def runner_is_alive(project: Project) -> bool:
    return files.is_locked(run_lock(project))


def load_runs(project: Project) -> tuple[Run, ...]:
    """Oldest first. A run whose runner has died is shown as cancelled."""
    runs = _read(project)
    if runs and runs[-1].state == "running" and not runner_is_alive(project):
        runs = _read(project)  # it may have finished between the two looks
        return tuple(run.cut_short() if run.state == "running" else run for run in runs)
    return runs


def runs_of(loop_id: str, runs: Sequence[Run]) -> tuple[Run, ...]:
    return tuple(run for run in runs if run.loop == loop_id)


def _read(project: Project) -> tuple[Run, ...]:
    data = files.read_if_present(project.run_history)
    try:
        return _History.model_validate_json(data).runs if data else ()
    except ValidationError:
        return ()  # not loopdeck's writing, so it proves nothing


def save_runs(project: Project, runs: Sequence[Run]) -> None:
    history = _History(runs=tuple(runs[-MOST_RUNS:]))
    files.replace(project.run_history, history.model_dump_json().encode())


def last_whole(runs: Sequence[Run]) -> Run | None:
    """The last finished run of every gate: the only kind that can prove anything."""
    return next((run for run in reversed(runs) if run.state == "finished" and not run.only), None)


def standing_checks(runs: Sequence[Run]) -> list[tuple[Run, int]]:
    """The latest result of each check, as a run and a position in it."""
    found: list[tuple[Run, int]] = []
    for run in reversed(runs):
        settled = {earlier.checks[position].gate for earlier, position in found}
        found += [(run, n) for n, check in enumerate(run.checks) if check.gate not in settled]
        if not run.only:
            break
    return found


def time_before(runs: Sequence[Run], run: Run, position: int) -> float | None:
    """How long the same check took when it last ran to its end before this run."""
    for earlier in reversed(runs):
        for check in earlier.checks if earlier.number < run.number else ():
            ended = check.state in (CheckState.PASSED, CheckState.FAILED)
            if ended and check.command == run.checks[position].command:
                return check.seconds
    return None


def drop_old_logs(project: Project, history: Sequence[Run]) -> None:
    wanted = [*history[1 - MOST_RUNS_WITH_LOGS :], last_whole(history)]
    kept = {str(run.number) for run in wanted if run}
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
