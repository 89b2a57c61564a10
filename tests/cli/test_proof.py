"""The proof and the guard on Done, through the commands."""

import pytest

from loopdeck import LoopPhase, Refused
from loopdeck.core.store.journal import AGENT
from loopdeck.core.supervisor import Supervisor
from support.commands import FileAgent, call, history, read_file, succeed
from support.git import commit, git, write
from support.proving import begin, proof, status, verify


@pytest.fixture
def quick(project):
    begin(project, lint="test ! -f ../lint-fails", tests="test ! -f ../tests-fail")
    return project


def fail(project, what="tests-fail"):
    (project.root.parent / what).touch()
    return (project.root.parent / what).unlink


def test_the_proof_is_bound_to_content_and_names_what_changed(quick):
    assert proof(quick) == "none"
    assert verify(quick)["proof"] == "verified"
    write(quick.root, {"new.py": ""})
    assert status(quick)["supervisor"]["changed"] == ["new.py"]
    assert "stale: new.py changed" in succeed(quick, "status")
    assert "proof stale" in succeed(quick, "status", "--line")
    (quick.root / "new.py").unlink()
    assert proof(quick) == "verified"


def test_a_change_during_the_run_makes_it_stale(project):
    begin(project, tests="echo more >> calc.py")
    report = verify(project)
    assert (report["proof"], report["changed"]) == ("stale", ["calc.py"])


def test_one_gate_alone_can_refute_but_never_prove(quick):
    report = verify(quick, "--gate", "tests")
    assert (report["green"], report["proof"], status(quick)["last_verification"]) == (
        False,
        "none",
        None,
    )
    verify(quick)
    assert verify(quick, "--gate", "lint")["proof"] == "verified"
    mend = fail(quick)
    assert verify(quick, "--gate", "tests")["proof"] == "red"
    assert not status(quick)["last_verification"]["tests_passed"]
    mend()
    assert verify(quick, "--gate", "tests")["proof"] == "red"
    assert verify(quick)["proof"] == "verified"


def test_the_proof_outlives_the_logs_of_later_runs(quick):
    verify(quick)
    for _ in range(11):
        verify(quick, "--gate", "lint")
    assert proof(quick) == "verified"
    assert len(list(quick.runs.iterdir())) == 11


def test_a_new_loop_starts_without_proof(quick):
    verify(quick)
    succeed(quick, "init", "Next")
    assert proof(quick) == "none"


def test_the_checkout_is_kept_in_the_loop(quick):
    git(quick.root, "init", "-qb", "main")
    head = commit(quick.root)
    assert (status(quick)["last_commit"], status(quick)["git_clean"]) == (head, True)
    write(quick.root, {"new.py": ""})
    assert f"main {head[:7]} +1" in succeed(quick, "status")
    verify(quick)
    assert (read_file(quick)["last_commit"], read_file(quick)["git_clean"]) == (head, False)


@pytest.mark.parametrize(
    ("spoil", "missing"),
    [
        (lambda at: write(at.root, {"new.py": ""}), "stale (new.py changed"),
        (lambda at: succeed(at, "task", "add", "T1", "More"), "T1 is not done"),
        (lambda at: succeed(at, "issue", "add", "Odd"), "#1 is not triaged"),
        (lambda at: (fail(at), verify(at)), "the proof is red"),
        (
            lambda at: (
                succeed(at, "issue", "add", "Odd"),
                succeed(at, "issue", "verdict", 1, "needs_context"),
            ),
            "#1 is not triaged",
        ),
        (
            lambda at: (
                succeed(at, "issue", "add", "Odd"),
                succeed(at, "issue", "verdict", 1, "confirmed"),
            ),
            "#1 is not fixed",
        ),
    ],
)
def test_done_is_refused_with_what_is_missing(quick, spoil, missing):
    verify(quick)
    spoil(quick)
    result = call(quick, "phase", "done")
    assert (result.status, missing in result.err) == (1, True)
    assert status(quick)["phase"] == "design"


def test_a_claim_opens_no_way_to_done_and_a_foreign_done_is_unverified(quick):
    agent = FileAgent(quick)
    passed = {f"{gate}_passed": True for gate in ("build", "tests", "type_check", "lint")}
    agent.write(phase="verify", last_verification=passed)
    assert "only the agent's word" in call(quick, "advance").err
    agent.write(phase="done")
    assert "Done, unverified" in succeed(quick, "status", "--line")
    verify(quick)
    assert succeed(quick, "status", "--line").startswith("Done 1/8")


def test_an_earned_done(quick):
    succeed(quick, "phase", "verify")
    verify(quick)
    assert succeed(quick, "advance") == "Moved to Done, verified\n"


@pytest.mark.parametrize(
    ("prepare", "phase"),
    [
        (lambda at: None, "verify"),
        (lambda at: (verify(at), write(at.root, {"new.py": ""})), "verify"),
        (lambda at: (verify(at), succeed(at, "task", "add", "T1", "More")), "implement"),
        (lambda at: (fail(at), verify(at), succeed(at, "issue", "verdict", 1, "deferred")), "fix"),
        (verify, "done"),
    ],
)
def test_revalidate_is_never_a_dead_end(quick, prepare, phase):
    succeed(quick, "phase", "re_validate")
    prepare(quick)
    succeed(quick, "advance")
    assert (status(quick)["phase"], status(quick)["iteration"]) == (phase, 1)


@pytest.mark.parametrize("command", [["advance"], ["phase", "done"]])
def test_a_forced_done_keeps_its_reason_on_show(quick, command):
    succeed(quick, "phase", "re_validate")
    stale_copy = FileAgent(quick)
    assert call(quick, *command, "--force", " ").status == 2
    succeed(quick, *command, "--force", "the deadline")
    stale_copy.write()
    assert status(quick)["supervisor"]["forced"] == "the deadline"
    assert "Done, forced" in succeed(quick, "status")
    assert "although the proof is none" in history(quick)[-1][1]
    succeed(quick, "phase", "implement")
    assert status(quick)["supervisor"]["forced"] is None


def test_the_agent_can_neither_force_nor_accept(quick):
    agent = Supervisor(quick, AGENT)
    for attempt in (lambda: agent.set_phase(LoopPhase.DONE, "trust me"), agent.accept):
        with pytest.raises(Refused, match="Only the operator"):
            attempt()
