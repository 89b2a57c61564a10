"""Carrying out the edit gate's steps at a turn's end: running the gates, and handing off.

Hooks import this for every turn, so whatever is slow is loaded only for the step that needs it.
"""

from loopdeck.core.live import edit_gate, wording
from loopdeck.core.live.edit_gate import DIRECT, FREE, HANDOFF, RECOVER, RUN, Policy, Turn
from loopdeck.core.live.state import CHECKED, WAITING, WORKING, Changing, Session, read_live


def end_turn(
    root: str, store: str, session_id: str, policy: Policy, *, may_block: bool = True
) -> tuple[str, str]:
    """The step, and its words: for the agent if it is sent back, else for the operator."""
    live = read_live(store)
    before, unseen = live.session(session_id) or Session(), 0
    suspect = before.may_have_written_since(live.verified_at)
    if suspect and policy.verifier and not (live.gate.pending and before.turn.edited):
        from loopdeck.core.recovery import files_changed_since

        unseen = files_changed_since(root, max(before.turn_began, live.verified_at))

    with Changing(store) as live:
        session = live.session(session_id) or before
        turn = session.turn.but(edited=session.turn.edited or unseen > 0)
        gate = edit_gate.changed_unseen(live.gate, policy, unseen)
        step, live.gate, session.turn = edit_gate.end_turn(gate, turn, policy, may_block=may_block)
        _note(session, step)

    command = log = ""
    if step == RUN:
        from loopdeck.core.recovery import run_gates

        failure = run_gates(root)
        with Changing(store) as live:
            session, step = live.session(session_id) or session, FREE
            if failure is not None:  # else the operator cancelled it, and so has taken over
                command, log = failure
                step, live.gate, session.turn = edit_gate.after_own_run(
                    live.gate, session.turn, policy, may_block=may_block
                )
            _note(session, step)

    if step == HANDOFF:
        from loopdeck.core.recovery import hand_off_unverified

        return step, hand_off_unverified(root, command or policy.verifier, live.gate.failures, log)
    if step == RECOVER:
        return step, wording.recovery(policy, session.turn.recoveries, command, log)
    return step, wording.directive(policy) if step == DIRECT else ""


def _note(session: Session, step: str) -> None:
    session.enter(CHECKED if step == RUN else WORKING if step in (DIRECT, RECOVER) else WAITING)
    session.forget_commands()


def describe(turn: Turn, policy: Policy) -> str:
    """How far up the ladder a turn is: `recovery 1/2, directive 2/2`. Empty at its foot."""
    steps = (
        ("recovery", turn.recoveries, policy.cross_turn_turns),
        ("directive", turn.directives, policy.in_turn_attempts),
    )
    return ", ".join(f"{name} {number}/{most}" for name, number, most in steps if number)
