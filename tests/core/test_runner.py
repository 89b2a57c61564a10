"""Real gates, run by the verifier."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from loopdeck import Refused
from loopdeck.core.feed import Feed
from loopdeck.core.stop import emergency_stop
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.verify.runner import verify
from loopdeck.core.verify.runs import cancel_run
from support import scenes
from support.waiting import wait_for


@pytest.fixture(autouse=True)
def _loop(project):
    Supervisor(project).init("Goal")


def run(project, **gates):
    if gates:
        lines = (f"{name} = {value!r}" for name, value in gates.items())
        project.settings.write_text("\n".join(["[gates]", *lines]))
    return verify(project, "operator", threading.Event())


def view(project):
    feed = Feed(project, read_only=True)
    feed.look()
    feed.survey_tree()
    return feed.look()


def test_a_green_run_is_recorded_and_gates_not_set_up_count_as_passed(project):
    assert view(project).proof == "none"
    assert run(project, tests="true").green
    assert view(project).proof == "verified"
    assert view(project).loop.last_verification.is_clean()


def test_a_failure_is_an_issue_until_the_gate_passes(project):
    run(project, lint="true", tests="cat fixed")
    loop = view(project).loop
    assert view(project).proof == "red"
    assert (loop.last_verification.lint_passed, loop.last_verification.tests_passed) == (
        True,
        False,
    )
    (issue,) = loop.confirmed_issues()
    assert (issue.severity, "No such file" in issue.evidence) == ("important", True)
    run(project)
    assert len(view(project).loop.issues) == 1
    (project.root / "fixed").touch()
    run(project)
    assert view(project).loop.is_clean()


def test_the_build_goes_first_and_the_others_side_by_side(project):
    (project.root / "meet").write_text("test -f built && touch $1 && until [ -f $2 ]; do :; done")
    assert run(project, build="touch built", lint="sh meet a b", tests="sh meet b a").green


def test_nothing_runs_after_a_broken_build(project):
    result = run(project, build="false", tests="touch ran")
    assert [check.state for check in result.checks] == ["failed", "not_run"]
    assert not (project.root / "ran").exists()
    assert not view(project).loop.last_verification.tests_passed


@pytest.mark.parametrize(
    ("gates", "summary"),
    [({"tests": "no-such-tool"}, "missing"), ({"tests": "sleep 600", "timeout": 0.1}, "timed out")],
)
def test_a_missing_program_or_a_timeout_is_never_green(project, gates, summary):
    result = run(project, **gates)
    assert not result.green
    assert summary in result.checks[0].summary


def test_no_gates_are_never_green(project):
    with pytest.raises(Refused, match="no gates"):
        run(project)
    assert view(project).proof == "none"


@pytest.mark.parametrize("end", [cancel_run, lambda at: emergency_stop(at, "operator")])
def test_one_run_at_a_time_and_an_ended_one_proves_nothing(project, end):
    with ThreadPoolExecutor() as pool:
        first = pool.submit(run, project, tests="touch began && sleep 600")
        try:
            wait_for((project.root / "began").exists)
            assert view(project).verifying
            with pytest.raises(Refused, match="already running"):
                run(project)
        finally:
            end(project)
        assert first.result().state == "cancelled"
    assert (view(project).proof, view(project).loop.issues) == ("none", [])


def test_a_claim_is_only_reported_and_never_outranks_a_run(project):
    state = scenes.example("revalidating.json")
    state["last_verification"] |= {"tests_passed": True, "issues": []}
    scenes.write_state(project, state)
    assert view(project).proof == "reported"
    run(project, tests="false")
    scenes.write_state(project, {**state, "phase": "done"})
    assert (view(project).proof, view(project).done_unverified) == ("red", True)
