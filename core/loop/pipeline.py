"""How each phase stands: passed, current, skipped or still to come."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.vocabulary import LoopPhase


class Visit(NamedTuple):
    """The loop entered a phase."""

    phase: LoopPhase
    iteration: int
    at: float
    witnessed: bool  # nothing can have happened unseen since the visit before


class Standing(Enum):
    PASSED = auto()
    CURRENT = auto()
    SKIPPED = auto()
    AHEAD = auto()


def standings(loop: AutonomousLoop, visits: Sequence[Visit]) -> dict[LoopPhase, Standing]:
    skipped = _skipped(loop, visits)

    def standing(phase: LoopPhase) -> Standing:
        if not loop.started or phase > loop.phase:
            return Standing.AHEAD
        if phase is loop.phase:
            return Standing.CURRENT
        return Standing.SKIPPED if phase in skipped else Standing.PASSED

    return {phase: standing(phase) for phase in LoopPhase}


def _skipped(loop: AutonomousLoop, visits: Sequence[Visit]) -> set[LoopPhase]:
    """Only what is known to have been left out. A phase that nobody watched may have happened."""
    phases = list(LoopPhase)
    skipped: set[LoopPhase] = set()
    for before, after in pairwise(visits):
        if after.witnessed:
            skipped.update(phases[before.phase.rank + 1 : after.phase.rank])
    if loop.phase is LoopPhase.DONE and loop.iteration <= 1:
        skipped.add(LoopPhase.FIX)
        if not loop.issues:
            skipped.add(LoopPhase.RE_VALIDATE)
    return skipped - {visit.phase for visit in visits}
