"""The edit gate and its recovery ladder: one pure state machine, for hooks and for `run`."""

from loopdeck.core.live.plain import Plain

GREEN, RED, UNKNOWN = "green", "red", "unknown"  # how a verifier ended

# What happens when an agent tries to end its turn.
FREE = "free"  # the turn ends
DIRECT = "direct"  # it is sent back to run the verifier
RUN = "run"  # loopdeck runs the gates, and `after_own_run` says what follows
RECOVER = "recover"  # it is sent back with the failure log
HANDOFF = "handoff"  # the turn ends, and the operator takes over


class Policy(Plain):
    """The `[verification]` settings, whose defaults are in `core/settings.py`."""

    verifier: str = ""  # the gates as one command; empty if the project has none
    edit_threshold: int = 0
    auto_execute: bool = False
    in_turn_attempts: int = 0
    cross_turn_turns: int = 0
    max_consecutive_failures: int = 0


class EditGate(Plain):
    """One for a project, since its agents edit one tree."""

    edits: int = 0  # since the last verifier
    total: int = 0  # ever, so that a run can tell the edits made while it ran
    pending: bool = False
    failures: int = 0  # of loopdeck's own runs, in a row
    last: str = ""  # how the last verifier ended


class Turn(Plain):
    """One for each agent: from a person's prompt until the agent may stop."""

    edited: bool = False
    directives: int = 0  # in this turn or recovery turn
    recoveries: int = 0


def allows_edit(gate: EditGate, policy: Policy) -> bool:
    return not policy.verifier or gate.edits < policy.edit_threshold


def edited(gate: EditGate, policy: Policy, edits: int = 1) -> EditGate:
    pending = gate.pending or gate.edits + edits >= policy.edit_threshold
    return gate.but(edits=gate.edits + edits, total=gate.total + edits, pending=pending)


def changed_unseen(gate: EditGate, policy: Policy, files: int) -> EditGate:
    """`files` changed in a turn and since the last verifier, perhaps behind the hooks' back."""
    return gate.but(pending=True) if files >= policy.edit_threshold else gate


def verified(gate: EditGate, outcome: str, edits_meanwhile: int = 0) -> EditGate:
    gate = gate.but(edits=min(edits_meanwhile, gate.edits), last=outcome)
    if outcome != GREEN:
        return gate
    return gate.but(pending=gate.pending and gate.edits > 0, failures=0)


def prompted(gate: EditGate) -> tuple[EditGate, Turn]:
    """Fresh input from the person. loopdeck's own messages never come here."""
    return gate.but(failures=0), Turn()


def end_turn(
    gate: EditGate, turn: Turn, policy: Policy, *, may_block: bool = True
) -> tuple[str, EditGate, Turn]:
    """`may_block` is false once the agent's CLI would ignore being sent back again."""
    if not (turn.edited and gate.pending and policy.verifier):
        return FREE, gate if gate.pending else gate.but(failures=0), Turn()
    ran_blindly = gate.last == UNKNOWN and not gate.edits
    if may_block and turn.directives < policy.in_turn_attempts and not ran_blindly:
        return DIRECT, gate, turn.but(directives=turn.directives + 1)
    if policy.auto_execute:
        return RUN, gate, turn
    return _blocked(gate, turn, policy, may_block)


def after_own_run(
    gate: EditGate, turn: Turn, policy: Policy, *, may_block: bool = True
) -> tuple[str, EditGate, Turn]:
    """Follows `RUN`, once `verified` has been told the outcome."""
    if gate.last == GREEN:
        return FREE, gate, Turn()
    gate = gate.but(failures=gate.failures + 1)
    return _blocked(
        gate, turn, policy, may_block and gate.failures < policy.max_consecutive_failures
    )


def _blocked(
    gate: EditGate, turn: Turn, policy: Policy, may_recover: bool
) -> tuple[str, EditGate, Turn]:
    if may_recover and turn.recoveries < policy.cross_turn_turns:
        return RECOVER, gate, turn.but(directives=0, recoveries=turn.recoveries + 1)
    return HANDOFF, gate, Turn()
