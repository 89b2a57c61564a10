from hypothesis import given
from hypothesis import strategies as st

import loopdeck
from loopdeck.core.live import edit_gate as machine
from loopdeck.core.live.edit_gate import EditGate, Policy, Turn
from loopdeck.core.settings import VerificationSettings

DEFAULTS = Policy(verifier="pytest", **VerificationSettings().model_dump())
OUTCOMES = st.sampled_from([machine.GREEN, machine.RED, machine.UNKNOWN])
SMALL = st.integers(0, 4)
POLICIES = st.builds(
    Policy,
    verifier=st.sampled_from(["pytest", ""]),
    edit_threshold=st.integers(1, 6),
    auto_execute=st.booleans(),
    in_turn_attempts=SMALL,
    cross_turn_turns=SMALL,
    max_consecutive_failures=SMALL,
)
DEEDS = st.lists(st.one_of(st.just("edit"), OUTCOMES), max_size=8)


def work(gate, turn, policy, deeds):
    for deed in deeds:
        if deed != "edit":
            gate = machine.verified(gate, deed)
        elif machine.allows_edit(gate, policy):
            gate, turn = machine.edited(gate, policy), turn.but(edited=True)
    return gate, turn


def try_to_end(gate, turn, policy, outcome=machine.RED, may_block=True):
    step, gate, turn = machine.end_turn(gate, turn, policy, may_block=may_block)
    if step != machine.RUN:
        return step, gate, turn
    return machine.after_own_run(machine.verified(gate, outcome), turn, policy, may_block=may_block)


def climb(policy, deeds=("edit",) * 6):
    steps, (gate, turn) = [], work(EditGate(), Turn(), policy, deeds)
    while not steps or steps[-1] not in (machine.FREE, machine.HANDOFF):
        step, gate, turn = try_to_end(gate, turn, policy)
        steps.append(step)
    return " ".join(steps)


def test_the_ladder_with_the_defaults():
    assert climb(DEFAULTS) == "direct direct recover direct direct recover direct direct handoff"


def test_zero_never_means_unlimited():
    assert climb(DEFAULTS.but(in_turn_attempts=0)) == "recover recover handoff"
    assert climb(DEFAULTS.but(cross_turn_turns=0)) == "direct direct handoff"
    assert climb(DEFAULTS.but(max_consecutive_failures=0)) == "direct direct handoff"


def test_a_run_of_unknown_status_skips_the_directives():
    assert climb(DEFAULTS, [*["edit"] * 6, machine.UNKNOWN]).startswith("recover direct")


def test_only_a_green_run_clears_pending():
    assert climb(DEFAULTS, [*["edit"] * 6, machine.RED]).startswith("direct")
    assert climb(DEFAULTS, [*["edit"] * 6, machine.GREEN]) == "free"
    assert climb(DEFAULTS, ["edit"] * 5) == "free"


def test_edits_made_during_a_run_stay_unverified():
    gate = machine.verified(EditGate(edits=6, pending=True), machine.GREEN, edits_meanwhile=2)
    assert (gate.edits, gate.pending) == (2, True)


@given(POLICIES, DEEDS, OUTCOMES)
def test_any_run_allows_edits_again(policy, deeds, outcome):
    gate, _ = work(EditGate(), Turn(), policy, deeds)
    assert policy.verifier or machine.allows_edit(gate, policy)
    assert machine.allows_edit(machine.verified(gate, outcome), policy)


@given(POLICIES, DEEDS)
def test_a_turn_without_edits_is_never_held(policy, deeds):
    gate, turn = machine.prompted(work(EditGate(), Turn(), policy, deeds)[0])
    assert machine.end_turn(gate, turn, policy)[0] == machine.FREE


@given(POLICIES, st.sampled_from([None, 0, 3, 8]), st.data())
def test_every_turn_ends_within_the_settings_and_the_cap(policy, cap, data):
    most = (policy.in_turn_attempts + 1) * (policy.cross_turn_turns + 1)
    gate, turn = work(EditGate(), Turn(), policy, ["edit"] * 6)
    in_a_row = 0
    for _ in range(most):
        if deeds := data.draw(DEEDS):
            (gate, turn), in_a_row = work(gate, turn, policy, deeds), 0
        outcome = data.draw(st.sampled_from([machine.GREEN, machine.RED, machine.RED]))
        step, gate, turn = try_to_end(gate, turn, policy, outcome, cap is None or in_a_row < cap)
        if step in (machine.FREE, machine.HANDOFF):
            return
        in_a_row += 1
        assert cap is None or in_a_row <= cap
    raise AssertionError("the turn never ended")


def test_the_public_model_has_five_fields_and_a_schema():
    schema = loopdeck.VerificationAutoRecoveryConfig.model_json_schema()
    assert {name: field["default"] for name, field in schema["properties"].items()} == {
        "auto_execute": True,
        "in_turn_attempts": 2,
        "cross_turn_turns": 2,
        "default_verifier_override": None,
        "max_consecutive_failures": 3,
    }
