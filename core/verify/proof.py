"""What the runs so far prove about a loop."""

from collections.abc import Sequence
from enum import StrEnum

from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.verify.runs import Run


class Proof(StrEnum):
    NONE = "none"
    REPORTED = "reported"
    RED = "red"
    VERIFIED = "verified"


def judge(loop: AutonomousLoop | None, runs: Sequence[Run]) -> Proof:
    """loopdeck believes only what it ran, so its own last run outranks any claim in the file."""
    for run in reversed(runs):
        if run.state == "finished" and run.loop == (loop.id if loop else ""):
            return Proof.VERIFIED if run.green else Proof.RED
    return Proof.REPORTED if loop and loop.last_verification else Proof.NONE
