"""Running the gates: the build first, then the others side by side."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from loopdeck.core.errors import Refused
from loopdeck.core.processes.stop import end_stray_gates
from loopdeck.core.project import Project
from loopdeck.core.store import files
from loopdeck.core.store.store import Store
from loopdeck.core.text import duration
from loopdeck.core.verify import runs
from loopdeck.core.verify.execution import Exit, execute
from loopdeck.core.verify.gates import Gate, GatePlan
from loopdeck.core.verify.planning import plan_gates
from loopdeck.core.verify.recording import record_run
from loopdeck.core.verify.runs import CheckRun, CheckState, Run

NO_GATES = (
    "There are no gates here, so nothing can be verified.\n"
    'Name a command in loopdeck.toml, under [gates]: tests = "pytest -q"'
)
_SHELL_NOT_FOUND = 127
_PULSE = 0.05  # seconds between looks for a cancel or a stop


def verify(
    project: Project,
    who: str,
    cancel: threading.Event,
    on_progress: Callable[[Run], None] = lambda run: None,
) -> Run:
    """Run every gate and record the result. `on_progress` is called often, on this thread."""
    plan = plan_gates(project)
    if not plan.checks:
        raise Refused(NO_GATES)
    store = Store(project)
    reading = store.read_patiently()
    if reading.fault:
        store.require()
    if reading.stop is not None:
        raise Refused(f"The loop is stopped ({reading.stop}). Resume it first.")
    files.prepare_store(project)
    busy = "The gates are already running in this project. Wait for them, or cancel them with v."
    with files.locked(runs.run_lock(project), patience=0.2, busy=busy):
        history = runs.load_runs(project)
        if history and history[-1].state == "running":
            end_stray_gates(project)
            history = (*history[:-1], history[-1].cut_short())
        run = Run(
            number=history[-1].number + 1 if history else 1,
            loop=reading.loop.id if reading.loop else "",
            iteration=reading.loop.iteration if reading.loop else 0,
            who=who,
            started=time.time(),
            checks=tuple(CheckRun(gate=check.gate, command=check.command) for check in plan.checks),
        )
        run = _Runner(project, plan, history, run, cancel).run_all(on_progress)
        try:
            record_run(store, run)
        finally:
            runs.save_runs(project, [*history, run])
        return run


class _Runner:
    def __init__(
        self,
        project: Project,
        plan: GatePlan,
        history: tuple[Run, ...],
        run: Run,
        cancel: threading.Event,
    ) -> None:
        self._project, self._plan, self._history = project, plan, history
        self._run, self._cancel = run, cancel
        self._changing = threading.Lock()

    def run_all(self, on_progress: Callable[[Run], None]) -> Run:
        began = time.monotonic()
        runs.drop_old_logs(self._project, self._run.number)
        runs.run_folder(self._project, self._run.number).mkdir(parents=True)
        checks = self._run.checks
        builds = [n for n, check in enumerate(checks) if check.gate is Gate.BUILD]
        others = [n for n in range(len(checks)) if n not in builds]
        self._side_by_side(builds, on_progress)
        if self._run.passed(Gate.BUILD):
            self._side_by_side(others, on_progress)
        elif not self._cancelled():
            for position in others:
                self._update(position, state=CheckState.NOT_RUN, summary="the build failed")
        update = {"state": "finished", "seconds": time.monotonic() - began}
        run = self._run.model_copy(update=update)
        return run.cut_short() if self._cancelled() else run

    def _cancelled(self) -> bool:
        flags = (self._project.stop_flag, runs.cancel_path(self._project, self._run.number))
        if any(flag.exists() for flag in flags):
            self._cancel.set()
        return self._cancel.is_set()

    def _side_by_side(self, positions: list[int], on_progress: Callable[[Run], None]) -> None:
        if not positions or self._cancelled():
            return
        with ThreadPoolExecutor(len(positions)) as pool:
            try:
                pending = {pool.submit(self._run_check, position) for position in positions}
                while pending:
                    done, pending = wait(pending, _PULSE)
                    for future in done:
                        future.result()
                    self._cancelled()
                    on_progress(self._run)
            except BaseException:
                self._cancel.set()
                raise

    def _run_check(self, position: int) -> None:
        self._update(position, state=CheckState.RUNNING, started=time.time())
        exit = execute(
            self._project,
            self._run.checks[position].command,
            environment=self._plan.environment,
            log=runs.log_paths(self._project, self._run)[position],
            timeout=self._plan.timeout,
            cancel=self._cancel,
        )
        state, summary = self._judge(exit)
        self._update(position, state=state, seconds=exit.seconds, summary=summary)

    def _judge(self, exit: Exit) -> tuple[CheckState, str]:
        if exit.ending == "timeout":
            return CheckState.FAILED, f"timed out after {duration(self._plan.timeout)}"
        if exit.status == 0:
            return CheckState.PASSED, ""
        if self._cancelled():
            return CheckState.CANCELLED, ""
        if exit.status == _SHELL_NOT_FOUND:
            return CheckState.FAILED, "a program is missing"
        return CheckState.FAILED, f"exit status {exit.status}"

    def _update(self, position: int, **fields: Any) -> None:
        with self._changing:
            checks = list(self._run.checks)
            checks[position] = checks[position].model_copy(update=fields)
            self._run = self._run.model_copy(update={"checks": tuple(checks)})
            runs.save_runs(self._project, [*self._history, self._run])
