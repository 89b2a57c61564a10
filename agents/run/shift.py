"""What all the steps of a drive share, and their one way to the loop."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from loopdeck.agents.run.git import Bench, Repository
from loopdeck.agents.run.order import Order
from loopdeck.agents.run.prompting import Prompts
from loopdeck.agents.run.recorder import Recorder
from loopdeck.agents.run.tally import Tally
from loopdeck.agents.run.watch import Halt, Watch
from loopdeck.core.drive.state import Wait
from loopdeck.core.live.brief import Brief
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.project import Project
from loopdeck.core.store.journal import LOOPDECK, record
from loopdeck.core.supervisor import Supervisor


@dataclass
class Shift:
    project: Project
    order: Order
    brief: Brief
    search_path: str  # the agent's PATH, on which it finds the gates' programs
    notify_command: str
    prompts: Prompts
    repository: Repository
    recorder: Recorder
    watch: Watch
    _supervisor: Supervisor
    phase: LoopPhase | None = None  # that the driver is working on
    tally: Tally = field(default_factory=Tally)
    _turn: threading.RLock = field(default_factory=threading.RLock)

    def tell(self, kind: str, text: str, who: str = LOOPDECK) -> None:
        record(self.project, who, kind, text)

    @contextmanager
    def supervisor(self) -> Iterator[Supervisor]:
        """One thread at a time, on a state file that is readable and holds the drive's loop."""
        with self._turn:
            reading = self._supervisor.store.read_patiently()
            if reading.fault:
                self._supervisor.restore()
            if reading.missing:  # the evidence that alerts compare with may have gone with it
                raise Halt("the state file was deleted, and has been restored")
            if reading.loop is None or reading.loop.id != self.recorder.drive.loop:
                raise Halt("the loop was replaced by another")
            if reading.notes.forced:
                raise Halt("Done was forced, so it is not proven", "interrupted")
            yield self._supervisor

    def loop(self) -> AutonomousLoop:
        with self.supervisor() as supervisor:
            return supervisor.store.require()[0]

    def correct_tasks(self) -> None:
        with self.supervisor() as supervisor:
            self.tally.correct(supervisor)

    def enter(self, phase: LoopPhase) -> None:
        with self.supervisor() as supervisor:
            supervisor.set_phase(phase)

    def leave(self, phase: LoopPhase) -> None:
        """Advance from `phase`, wherever an agent's write to the state file has put the loop."""
        with self.supervisor() as supervisor:
            supervisor.set_phase(phase)
            supervisor.advance()

    def bench(self, key: str, *, apart: bool = False) -> Bench:
        if not apart:
            self.repository.check()  # or the operator's edits would pass for the agent's
        return self.repository.bench(key, apart=apart)

    def prompt(self, name: str, **values: str) -> str:
        shared = {
            "goal": self.loop().task,
            "design": self.recorder.drive.design or "(none)",
            "verifier": self.brief.policy.verifier,
        }
        return self.prompts.fill(name, shared | values)

    @contextmanager
    def asking(self, wait: Wait, question: str) -> Iterator[None]:
        """With no dashboard there may be nobody to answer, so the time limit runs on."""
        self.tell("waiting", question)
        self.recorder.set(waiting=wait)
        self.watch.clock_held = self.order.attended
        try:
            yield
        finally:
            self.watch.clock_held = False
            self.recorder.set(waiting=None)
