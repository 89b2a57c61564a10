"""The limits, the stop and the pause: what ends or holds a drive, whatever it is doing."""

import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from loopdeck.agents.run.git import Repository
from loopdeck.agents.run.recorder import Recorder
from loopdeck.core.drive.state import Ending
from loopdeck.core.errors import LoopError, Refused, explain
from loopdeck.core.live.disk import stop_reason
from loopdeck.core.live.state import read_live
from loopdeck.core.project import Project
from loopdeck.core.settings import LimitSettings
from loopdeck.core.verify.runs import cancel_run

_BEAT = 0.2  # seconds


class Halt(Exception):
    """Ends the drive. `why` completes "Handed off: …"."""

    def __init__(self, why: str, ending: Ending = "handoff") -> None:
        super().__init__(why)
        self.why, self.ending = why, ending

    @classmethod
    def of(cls, error: BaseException) -> "Halt":
        if isinstance(error, Halt):
            return error
        if isinstance(error, LoopError | OSError):
            return cls(" ".join(explain(error).split()).rstrip("."))
        place = traceback.extract_tb(error.__traceback__)[-1]
        return cls(f"loopdeck has a fault: {error!r} in {place.name}, line {place.lineno}")


class Watch:
    def __init__(self, project: Project, limits: LimitSettings, recorder: Recorder) -> None:
        self.limits = limits
        self.halt: Halt | None = None  # the first one
        self.paused = False
        self.clock_held = False  # while the operator is being asked
        self._in_gates = False
        self._project, self._recorder = project, recorder
        self._seconds = 0.0
        self._spent_before = recorder.drive.usage.cost_usd or 0

    @property
    def seconds_left(self) -> float:
        return self.limits.minutes * 60 - self._seconds

    @property
    def budget_left(self) -> float:
        spent = (self._recorder.drive.usage.cost_usd or 0) - self._spent_before
        return self.limits.cost_usd - spent

    def end(self, halt: Halt) -> None:
        """Safe in any thread, and in a signal handler."""
        self.halt = self.halt or halt

    def check(self) -> None:
        """Raises once the drive has to end."""
        if (reason := stop_reason(self._project.store)) is not None:
            self.end(Halt(f"emergency stop ({reason})", "stopped"))
        if self.halt:
            raise self.halt

    def wait(self, condition: Callable[[], object]) -> None:
        self.check()
        while not condition():
            time.sleep(0.05)
            self.check()

    def before_spending(self) -> None:
        """Hold for a pause or a rate limit. Work that is paid for may still be verified."""
        self.wait(lambda: not self._is_paused() and time.time() >= self._recorder.limited_until)
        self.check_budget()

    def check_budget(self) -> None:
        if self.budget_left <= 0:
            raise Halt(f"the limit of ${self.limits.cost_usd:g} is spent (limits.cost_usd)")

    def _is_paused(self) -> bool:
        self.paused = read_live(self._project.store).paused
        return self.paused

    @contextmanager
    def running_gates(self) -> Iterator[None]:
        """Gates that run meanwhile are cancelled if the drive has to end."""
        self._in_gates = True
        try:
            yield
        finally:
            self._in_gates = False

    @contextmanager
    def keeping(self, repository: Repository) -> Iterator[None]:
        over = threading.Event()
        thread = threading.Thread(target=self._keep, args=(over, repository), daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()

    def _keep(self, over: threading.Event, repository: Repository) -> None:
        last = time.monotonic()
        while not over.wait(_BEAT):
            passed, last = time.monotonic() - last, time.monotonic()
            try:
                self._seconds += 0 if self._is_paused() or self.clock_held else passed
                self._recorder.save()
                repository.pulse()
            except (LoopError, OSError) as error:
                self.end(Halt(f"loopdeck cannot keep its records: {explain(error)}"))
            if self.seconds_left <= 0:
                self.end(
                    Halt(f"the limit of {self.limits.minutes:g} minutes is up (limits.minutes)")
                )
            if self.halt:
                repository.cancel()
            if self.halt and self._in_gates:
                with suppress(Refused, OSError):
                    cancel_run(self._project)
