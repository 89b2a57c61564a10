"""What the runs so far prove about a loop, and what Done still lacks."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus
from loopdeck.core.text import count, some
from loopdeck.core.verify.runs import Run, last_whole

if TYPE_CHECKING:
    from loopdeck.core.tree.content import Checkout


class Proof(StrEnum):
    NONE = "none"
    REPORTED = "reported"
    RED = "red"
    STALE = "stale"
    WEAKENED = "weakened"
    VERIFIED = "verified"


class Alert(NamedTuple):
    kind: str
    message: str
    tests: tuple[str, ...] = ()  # the names of those concerned

    def as_json(self) -> dict[str, str]:
        return {"kind": self.kind, "message": self.message}


@dataclass(frozen=True)
class Survey:
    """The work tree, held against a loop's last whole run and against its beginning."""

    basis: object = None  # says which loop and runs this speaks of
    checkout: "Checkout | None" = None
    changed: tuple[str, ...] = ()  # since that run began
    doubt: str = ""  # why there is no telling what has changed
    alerts: tuple[Alert, ...] = ()
    accepted: tuple[str, ...] = ()


def basis_of(loop_id: str, runs: Sequence[Run]) -> object:
    return loop_id, [(run.number, run.started) for run in runs if run.state == "finished"][-1:]


def judge(loop: AutonomousLoop | None, runs: Sequence[Run], survey: Survey) -> Proof | None:
    """loopdeck believes only what it ran, so its own runs outrank any claim in the file.

    None means that the answer depends on the tree, and the survey is of other runs.
    """
    whole = last_whole(runs)
    since = [run for run in runs if whole is None or run.number >= whole.number]
    if any(run.state == "finished" and not run.green for run in since):
        return Proof.RED
    if whole is None:
        return Proof.REPORTED if loop and loop.last_verification else Proof.NONE
    if survey.basis != basis_of(whole.loop, runs):
        return None
    if survey.changed or survey.doubt:
        return Proof.STALE
    return Proof.WEAKENED if survey.alerts else Proof.VERIFIED


def explain_proof(proof: Proof, survey: Survey) -> str:
    match proof:
        case Proof.NONE:
            return "the gates have not been run"
        case Proof.REPORTED:
            return "the result in the state file is only the agent's word"
        case Proof.RED:
            return "the gates failed"
        case Proof.STALE:
            return survey.doubt or f"{some(survey.changed)} changed since the gates began"
        case Proof.WEAKENED:
            more = f", and {count(len(survey.alerts) - 1, 'other alert')}"
            return survey.alerts[0].message + more * (len(survey.alerts) > 1)
        case Proof.VERIFIED:
            return "loopdeck ran the gates on exactly this content, and they passed"


def unfinished(loop: AutonomousLoop) -> list[str]:
    """What stands between a loop and Done, apart from the proof."""
    groups = (
        ([t.id for t in loop.tasks if t.status is not TaskStatus.DONE], "not done"),
        ([f"#{i.number}" for i in loop.issues if i.awaits_verdict()], "not triaged"),
        ([f"#{i.number}" for i in loop.confirmed_issues()], "not fixed"),
    )
    return [
        f"{some(names)} {'is' if len(names) == 1 else 'are'} {state}"
        for names, state in groups
        if names
    ]


def missing_for_done(loop: AutonomousLoop, proof: Proof, survey: Survey) -> list[str]:
    if proof is Proof.VERIFIED:
        return unfinished(loop)
    return [f"the proof is {proof} ({explain_proof(proof, survey)})", *unfinished(loop)]


def way_on(loop: AutonomousLoop, proof: Proof) -> LoopPhase | None:
    """Where ReValidate leads when Done is out of reach. None if the operator has to act first."""
    if loop.phase is not LoopPhase.RE_VALIDATE or any(i.awaits_verdict() for i in loop.issues):
        return None
    if proof is Proof.RED:
        return LoopPhase.FIX
    if proof in (Proof.NONE, Proof.REPORTED, Proof.STALE):
        return LoopPhase.VERIFY
    open_tasks = any(task.status is not TaskStatus.DONE for task in loop.tasks)
    return LoopPhase.IMPLEMENT if open_tasks else None
