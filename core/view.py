"""Everything there is to show about a project at one moment. Immutable."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.processes.registry import Agent
from loopdeck.core.project import Project
from loopdeck.core.store.ledger import Notes
from loopdeck.core.verify.gates import GatePlan
from loopdeck.core.verify.logs import Log
from loopdeck.core.verify.proof import Proof
from loopdeck.core.verify.runs import Run


@dataclass(frozen=True, eq=False)
class View:
    project: Project
    loop: AutonomousLoop | None = None
    plan: Plan | None = None
    notes: Notes = field(default_factory=Notes)
    fault: str | None = None  # what is wrong with the state file; `loop` is the last good state
    stop: str | None = None
    agents: Sequence[Agent] = ()
    journal: Sequence[bytes] = ()
    gates: GatePlan | None = None  # None until they have been looked for
    gates_fault: str | None = None
    runs: Sequence[Run] = ()  # this loop's, oldest first
    logs: Sequence[Log] = ()  # of the last run's checks
    proof: Proof = Proof.NONE

    @property
    def run(self) -> Run | None:
        return self.runs[-1] if self.runs else None

    @property
    def verifying(self) -> bool:
        return self.run is not None and self.run.state == "running"

    @property
    def phase_since(self) -> float | None:
        return self.notes.visits[-1].at if self.notes.visits else None

    @property
    def done_unverified(self) -> bool:
        done = self.loop is not None and self.loop.phase is LoopPhase.DONE
        return done and self.proof is not Proof.VERIFIED
