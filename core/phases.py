"""Moving a loop for a key or a command: as the library does, but Done has to be earned."""

from collections.abc import Callable
from dataclasses import replace

from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.store.draft import Draft
from loopdeck.core.store.journal import is_agent, require_operator
from loopdeck.core.verify.proof import Proof, Survey, missing_for_done, way_on

Examine = Callable[[], tuple[Proof, Survey]]

_WHY = {
    LoopPhase.FIX: "the gates are red",
    LoopPhase.VERIFY: "the gates have to be run",
    LoopPhase.IMPLEMENT: "tasks are still open",
}
_WAYS_OUT = {
    Proof.VERIFIED: "Finish those",
    Proof.RED: "Fix the failures and verify again",
    Proof.WEAKENED: "Undo that, or accept it with `loopdeck accept`",
}


class Unproven(Refused):
    """Done was refused."""

    def __init__(self, missing: str, way_out: str) -> None:
        super().__init__(f"{missing}\n{way_out}")
        self.missing = missing


def check_force(who: str, reason: str | None) -> None:
    if reason is not None:
        require_operator(who, "force Done")
        if not reason.strip():
            raise BadInput("Forcing Done needs a reason. It stays on show.")


def advance(draft: Draft, examine: Examine, force: str | None) -> str:
    loop = draft.loop
    if not loop.started:
        loop.start()
        return draft.tell("phase", "started the loop, in Design")
    if loop.next_phase() is LoopPhase.DONE:
        return finish(draft, examine, force, may_turn=True)
    loop.advance()
    if loop.emergency_stopped:
        return draft.tell("stop", f"stopped: {loop.blocker}")
    again = loop.phase is LoopPhase.VERIFY and loop.iteration > 1
    text = draft.tell(
        "phase", f"moved to {loop.phase.label}{f', iteration {loop.iteration}' * again}"
    )
    return f"{text}; to go straight to Done: loopdeck phase done --force REASON" if force else text


def finish(draft: Draft, examine: Examine, force: str | None, *, may_turn: bool = False) -> str:
    """Enter Done if it is earned or forced. With `may_turn`, go where it can be earned instead."""
    loop, (proof, survey) = draft.loop, examine()
    missing = "; ".join(missing_for_done(loop, proof, survey))
    if missing and not force:
        if not (may_turn and (phase := way_on(loop, proof))):
            way_out = _WAYS_OUT.get(proof, "Run `loopdeck verify`")
            forcing = "" if is_agent(draft.who) else ", or force Done with --force REASON"
            raise Unproven(f"Not done: {missing}.", f"{way_out}{forcing}.")
        loop.set_phase(phase)
        return draft.tell("phase", f"moved to {phase.label}: {_WHY[phase]}")
    loop.set_phase(LoopPhase.DONE)
    forced = force.strip() if missing and force else None
    proven = None if missing else survey.checkout or ("", "", 0)
    draft.notes = replace(draft.notes, forced=forced, proven=proven)
    if missing:
        return draft.tell("force", f"forced Done ({draft.notes.forced}), although {missing}")
    return draft.tell("phase", "moved to Done, verified")
