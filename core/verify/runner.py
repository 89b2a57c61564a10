"""Running the gates: the build first, then the others side by side."""

import shutil
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from loopdeck.core.errors import Refused
from loopdeck.core.live.state import read_live
from loopdeck.core.processes.stop import end_stray_gates
from loopdeck.core.project import Project
from loopdeck.core.store import files
from loopdeck.core.store.store import Store
from loopdeck.core.tree.content import Look
from loopdeck.core.verify import runs
from loopdeck.core.verify.evidence import save_json
from loopdeck.core.verify.execution import execute
from loopdeck.core.verify.gates import Gate, GatePlan
from loopdeck.core.verify.judging import Result, judge_check, load_readers
from loopdeck.core.verify.logs import plain_text
from loopdeck.core.verify.planning import plan_gates
from loopdeck.core.verify.readers.instruments import instrument
from loopdeck.core.verify.recording import record_run, record_tests, tell_edit_gate
from loopdeck.core.verify.report import Output
from loopdeck.core.verify.runs import CheckRun, CheckState, Run
from loopdeck.core.verify.survey import Surveyor

NO_GATES = (
    "There are no gates here, so nothing can be verified.\n"
    'Name a command in loopdeck.toml, under [gates]: tests = "pytest -q"'
)
_BUSY = "The gates are already running in this project. Wait, or cancel them in the dashboard."
_PULSE = 0.05  # seconds between looks for a cancel or a stop


def verify(
    project: Project,
    who: str,
    cancel: threading.Event,
    on_progress: Callable[[Run], None] = lambda run: None,
    *,
    only: Gate | None = None,
    on_result: Callable[[int, Result], None] = lambda position, result: None,
) -> Run:
    """Run the gates and record the result. `on_progress` is called often, on this thread."""
    plan = _plan(project, only)
    store = Store(project)
    reading = store.read_patiently()
    if reading.fault:
        store.require()
    if reading.stop is not None:
        raise Refused(f"The loop is stopped ({reading.stop}). Resume it first.")
    loop_id, iteration = (reading.loop.id, reading.loop.iteration) if reading.loop else ("", 0)
    files.prepare_store(project)
    with files.locked(runs.run_lock(project), patience=0.2, busy=_BUSY):
        history, edits = _history(project), read_live(project.store).gate.total
        surveyor = Surveyor(project)
        previous = history[-1] if history and history[-1].loop == loop_id else None
        surveyor.snapshot_of(previous)
        look = surveyor.begin(loop_id)
        number = history[-1].number + 1 if history else 1
        run = Run(
            number=number,
            loop=loop_id,
            iteration=iteration,
            who=who,
            started=time.time(),
            checks=tuple(CheckRun(gate=check.gate, command=check.command) for check in plan.checks),
            only=only,
            content=previous.content if previous and _same(surveyor, look, previous) else number,
        )
        runs.drop_old_logs(project, history)
        runs.run_folder(project, number).mkdir(parents=True)
        save_json(runs.snapshot_path(project, run), look.snapshot)

        runner = _Runner(project, plan, history, run, cancel)
        run, tests = record_tests(store, runner.run_all(on_progress), runner.results)
        for position, result in sorted(runner.results.items()):
            on_result(position, result)
        try:
            excused = record_run(store, run, runner.results, tests, look.checkout)
            tell_edit_gate(project, run, edits, excused=excused)
        finally:
            runs.save_runs(project, [*history, run])
        return run


def _plan(project: Project, only: Gate | None) -> GatePlan:
    plan = plan_gates(project)
    if not plan.checks:
        raise Refused(NO_GATES)
    if not (checks := tuple(check for check in plan.checks if only in (None, check.gate))):
        raise Refused(f"The {only} gate is not set up. Name its command in loopdeck.toml.")
    return replace(plan, checks=checks)


def _history(project: Project) -> Sequence[Run]:
    """With the lock in hand, a run that still seems to be going has lost its runner."""
    history = runs.load_runs(project)
    if history and history[-1].state == "running":
        end_stray_gates(project)
        return (*history[:-1], history[-1].cut_short())
    return history


def _same(surveyor: Surveyor, look: Look, previous: Run) -> bool:
    with suppress(Refused):
        snapshot = surveyor.snapshot_of(previous)
        return snapshot is not None and not look.changes_since(snapshot)
    return False


class _Runner:
    def __init__(
        self,
        project: Project,
        plan: GatePlan,
        history: Sequence[Run],
        run: Run,
        cancel: threading.Event,
    ) -> None:
        self.results: dict[int, Result] = {}
        self._project, self._plan, self._history = project, plan, history
        self._run, self._cancel = run, cancel
        self._changing = threading.Lock()

    def run_all(self, on_progress: Callable[[Run], None]) -> Run:
        began = time.monotonic()
        checks = self._run.checks
        builds = [n for n, check in enumerate(checks) if check.gate is Gate.BUILD]
        others = [n for n, check in enumerate(checks) if check.gate is not Gate.BUILD]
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
                    load_readers()
            except BaseException:
                self._cancel.set()
                raise

    def _run_check(self, position: int) -> None:
        log = runs.log_paths(self._project, self._run)[position]
        scratch = log.with_suffix(".reports")
        scratch.mkdir()
        try:
            self._execute(position, log, scratch)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    def _execute(self, position: int, log: Path, scratch: Path) -> None:
        plan, root, started = self._plan, self._project.root, time.time()
        check = plan.checks[position]
        self._update(position, state=CheckState.RUNNING, started=started)
        command, environment = instrument(check.command, plan.environment, root, scratch)
        exit = execute(
            self._project,
            command,
            environment=environment,
            log=log,
            timeout=plan.timeout,
            cancel=self._cancel,
        )
        if exit.status != 0 and self._cancelled():
            self._update(position, state=CheckState.CANCELLED, seconds=exit.seconds)
            return
        text, cut = plain_text(log.read_bytes()), bool(exit.dropped)
        output = Output(check.gate, check.command, exit.status, text, cut, root, scratch, started)
        result = judge_check(output, exit, plan.timeout)
        self.results[position] = result
        state = CheckState.PASSED if result.passed else CheckState.FAILED
        self._update(position, state=state, seconds=exit.seconds, summary=result.summary)

    def _update(self, position: int, **fields: Any) -> None:
        with self._changing:
            checks = list(self._run.checks)
            checks[position] = checks[position].model_copy(update=fields)
            self._run = self._run.model_copy(update={"checks": tuple(checks)})
            runs.save_runs(self._project, [*self._history, self._run])
