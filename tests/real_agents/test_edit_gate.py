from real_agents.rig import FAILURE, VERIFIER


def rungs(heard):
    """What each turn that was sent back was told."""
    return [
        "log" if FAILURE in text else "directive" if VERIFIER in text else text for text in heard
    ]


def test_the_seventh_edit_is_refused_until_the_verifier_has_run(rig):
    *six, seventh = rig.edits(7)
    written = rig.project / "part7.py"

    def verify():
        assert not written.exists()
        gate = rig.status()["supervisor"]["edit_gate"]
        assert (gate["edits"], gate["pending"]) == (6, True)
        return rig.cli.shell(VERIFIER)

    def fix():
        assert written.exists(), "a red run allows more edits"
        assert rig.status()["supervisor"]["edit_gate"]["pending"], "but clears nothing"
        return rig.fix()

    heard = rig.converse(*six, seventh, verify, seventh, fix, rig.cli.shell(VERIFIER))

    assert "[loopdeck]" in heard[6]
    assert VERIFIER in heard[6]
    # The CLI's report of the green run was believed, so the turn ended at the first try.
    assert (len(heard), rig.verifier_runs()) == (11, 2)
    assert not rig.status()["supervisor"]["edit_gate"]["pending"]


def test_the_ladder_ends_in_a_handoff(rig):
    heard = rig.converse(*rig.edits(6))

    assert rungs(heard[6:]) == (["directive", "directive", "log"] * 3)[:-1]
    assert rig.verifier_runs() == 3
    handoff = (rig.project / ".loopdeck" / "handoff.md").read_text()
    assert VERIFIER in handoff
    assert FAILURE in handoff
    status = rig.status()
    assert status["blocker"]
    assert status["supervisor"]["handoff"]
    assert status["supervisor"]["edit_gate"]["failures"] == 3


def test_a_green_run_by_loopdeck_frees_the_turn(rig):
    heard = rig.converse(*rig.edits(5), rig.fix())

    assert rungs(heard[6:]) == ["directive", "directive"]
    assert rig.verifier_runs() == 1
    status = rig.status()
    gate = status["supervisor"]["edit_gate"]
    assert (gate["edits"], gate["pending"], gate["failures"]) == (0, False, 0)
    assert not status["blocker"]
    assert not status["supervisor"]["handoff"]
