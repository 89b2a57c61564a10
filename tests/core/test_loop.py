import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from loopdeck import (
    AutonomousLoop,
    BadInput,
    Issue,
    IssueSeverity,
    IssueVerdict,
    LoopPhase,
    LoopTask,
    Refused,
    TaskStatus,
    VerificationResult,
)
from support.commands import example

GATES = ("build_passed", "tests_passed", "type_check_passed", "lint_passed")


def result(**fields):
    return VerificationResult(**dict.fromkeys(GATES, True) | fields)


def loop_in(phase, verification=None, issues=(), **fields):
    loop = AutonomousLoop(task="Goal", **fields)
    loop.start()
    loop.set_phase(phase)
    for issue in issues:
        loop.add_issue(Issue(description="Wrong", **issue))
    if verification:
        loop.record_verification(verification)
    return loop


def test_the_library_loads_nothing_of_the_terminal():
    code = "import sys; from loopdeck import *; AutonomousLoop(); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "pydantic" in loaded
    assert loaded.isdisjoint({"textual", "rich", "click"})


def test_a_new_loop_has_exactly_the_fields_of_the_file():
    written = json.loads(AutonomousLoop(task="Goal").model_dump_json())
    assert list(written) == list(example("revalidating"))
    assert written.pop("id") != AutonomousLoop(task="Goal").id
    assert written.pop("created_at") <= written.pop("updated_at")
    assert written == {
        "task": "Goal",
        "iteration": 0,
        "max_iterations": 8,
        "phase": "design",
        "started": False,
        "emergency_stopped": False,
        "tasks": [],
        "batches": [],
        "issues": [],
        "last_verification": None,
        "last_commit": None,
        "git_clean": True,
        "blocker": None,
    }


def test_optional_fields_are_left_out_when_empty():
    task = "id description touches_files depends_on verification status"
    issue = "number description severity location evidence reproducible fix_approach fixed"
    assert " ".join(LoopTask(id="T1", commit_hash="").model_dump()) == task
    assert " ".join(Issue().model_dump()) == issue


def test_a_file_of_the_rust_type_comes_back_as_it_was():
    written = json.dumps(example("revalidating"), indent=2)
    assert AutonomousLoop.model_validate_json(written).model_dump_json(indent=2) == written


def test_start_begins_iteration_one_and_happens_once():
    loop = AutonomousLoop(task="Goal")
    loop.start()
    assert (loop.started, loop.iteration, loop.phase) == (True, 1, LoopPhase.DESIGN)
    with pytest.raises(Refused, match="already started"):
        loop.start()


@pytest.mark.parametrize(
    ("phase", "verification", "issues", "following"),
    [
        ("design", None, [], "plan"),
        ("plan", None, [], "implement"),
        ("implement", None, [], "verify"),
        ("verify", None, [], "re_validate"),
        ("verify", result(), [], "done"),
        *(("verify", result(**{gate: False}), [], "re_validate") for gate in GATES),
        ("verify", result(issues=[Issue(verdict="deferred")]), [], "re_validate"),
        ("verify", result(), [{}], "re_validate"),
        ("verify", result(), [{"verdict": "needs_context"}], "re_validate"),
        ("verify", result(), [{"verdict": "confirmed"}], "re_validate"),
        ("verify", result(), [{"verdict": "confirmed", "fixed": True}], "done"),
        ("verify", result(), [{"verdict": "deferred"}, {"verdict": "false_positive"}], "done"),
        ("re_validate", None, [{"verdict": "confirmed"}], "fix"),
        ("re_validate", None, [{"verdict": "confirmed", "fixed": True}, {}], "done"),
        ("fix", None, [], "verify"),
    ],
)
def test_transitions(phase, verification, issues, following):
    loop = loop_in(phase, verification, issues)
    assert loop.next_phase() == following
    assert loop.advance() is loop.phase is LoopPhase(following)
    assert loop.iteration == (2 if phase == "fix" else 1)


def test_advance_says_why_it_cannot():
    stopped = loop_in("plan")
    stopped.emergency_stop("wrong branch")
    for loop, cause in (
        (AutonomousLoop(), "not started"),
        (loop_in("done"), "already done"),
        (stopped, r"stopped \(wrong branch\)"),
    ):
        with pytest.raises(Refused, match=cause):
            loop.advance()
    stopped.resume()
    assert (stopped.advance(), stopped.blocker) == ("implement", None)


@pytest.mark.parametrize("limit", [1, 3, 255])
def test_a_loop_that_never_gets_clean_stops_at_its_limit(limit):
    loop = loop_in("verify", issues=[{"verdict": "confirmed"}]).with_max_iterations(limit)
    for _ in range(3 * limit):
        loop.advance()
    assert (loop.emergency_stopped, loop.iteration, loop.phase) == (True, limit, "fix")
    assert f"{limit} iterations" in loop.blocker


@pytest.mark.parametrize("limit", [0, 256])
def test_a_limit_out_of_range_is_refused(limit):
    with pytest.raises(BadInput, match="1 to 255"):
        AutonomousLoop().with_max_iterations(limit)
    with pytest.raises(ValidationError):
        AutonomousLoop(max_iterations=limit)
    with pytest.raises(ValidationError):
        AutonomousLoop().max_iterations = limit


@given(st.integers(1, 3), st.lists(st.sampled_from("aaaaagrcnf"), min_size=15, max_size=60))
def test_any_history_keeps_to_the_rules(limit, steps):
    loop = loop_in("implement", max_iterations=limit)
    for step in steps:
        if step in "gr":
            loop.record_verification(result(tests_passed=step == "g"))
        elif step in "cn":
            loop.add_issue(Issue(verdict="confirmed" if step == "c" else None))
        elif step == "f":
            for issue in loop.issues:
                issue.fixed = True
        elif not loop.emergency_stopped and loop.phase != "done":
            left, iteration = loop.phase, loop.iteration
            unfixed = any(i.verdict == "confirmed" and not i.fixed for i in loop.issues)
            entered = loop.advance()
            assert loop.emergency_stopped == (left == "fix" and iteration == limit)
            assert loop.iteration == min(iteration + (left == "fix"), limit)
            assert not (entered == "done" and unfixed)
            if (left, entered) == ("verify", "done"):
                assert loop.last_verification.tests_passed
                assert all(issue.fixed for issue in loop.issues)


def test_issues_are_numbered_and_counted():
    loop = AutonomousLoop()
    loop.add_issue(Issue(verdict="confirmed"))
    loop.add_issue(Issue(number=7, verdict="confirmed", fixed=True))
    loop.add_issue(Issue(number=7, verdict="deferred"))
    assert [issue.number for issue in loop.issues] == [1, 7, 8]
    assert loop.confirmed_issues() == [loop.get_issue(1)]
    assert loop.get_issue(2) is None
    assert loop.issues_by_verdict(IssueVerdict.CONFIRMED) == 2
    assert loop.fixed_issue_count() == 1


def test_a_verification_brings_its_new_issues_under_one_number():
    loop = loop_in("verify", issues=[{}])
    loop.record_verification(result(issues=[loop.issues[0].model_copy(), Issue(description="New")]))
    for issues in (loop.issues, loop.last_verification.issues):
        assert [(i.number, i.description) for i in issues] == [(1, "Wrong"), (2, "New")]


def test_severities_are_ordered_by_weight_not_by_name():
    assert sorted(IssueSeverity, reverse=True) == ["critical", "important", "minor", "nit"]
    assert IssueSeverity.NIT <= IssueSeverity.MINOR < "critical"


def test_an_assigned_word_means_what_it_says():
    loop = loop_in("re_validate", issues=[{}])
    loop.add_task(LoopTask(id="T1", commit_hash=""))
    loop.compute_batches()
    loop.get_task("T1").status = "done"
    loop.get_issue(1).verdict = "confirmed"
    assert loop.get_task("T1").status is TaskStatus.DONE
    assert loop.completed_batch_count() == 1
    assert loop.advance() is LoopPhase.FIX


def test_git_facts_are_recorded_with_their_time():
    loop = AutonomousLoop(updated_at="2020-01-01T00:00:00Z")
    loop.record_commit("abc123")
    loop.set_git_clean(False)
    assert (loop.last_commit, loop.git_clean) == ("abc123", False)
    assert loop.updated_at > "2021"


def test_status_is_a_detached_snapshot():
    loop = AutonomousLoop.model_validate(example("revalidating"))
    status = loop.status()
    loop.issues[0].description = "Changed afterwards"
    expected = example("status-snapshot") | {"timestamp": status.timestamp}
    assert json.loads(status.model_dump_json()) == expected


def test_a_loop_without_a_goal_has_a_status():
    assert AutonomousLoop().status().task == ""


def test_the_diagnostic_says_what_is_left():
    loop = AutonomousLoop.model_validate(example("revalidating"))
    loop.add_task(LoopTask(id="T7", description="Two\n# lines"))
    loop.emergency_stop("out of time")
    lines = loop.diagnostic().splitlines()
    assert "- Phase: ReValidate, iteration 2/8" in lines
    assert "- Blocker: out of time" in lines
    assert "- T7 (pending): Two # lines" in lines
    assert [line.split()[1] for line in lines if line.startswith("- #")] == ["#4", "#5"]


def test_the_diagnostic_of_a_long_plan_stays_short():
    loop = AutonomousLoop(tasks=[LoopTask(id=n) for n in range(50)])
    assert loop.diagnostic().endswith("- and 30 more\n")


@given(st.lists(st.tuples(st.sampled_from(["add", "append", "pop", "copy"]), st.integers(0, 9))))
def test_an_added_issue_gets_a_free_number_whatever_was_done_to_the_list(steps):
    loop = AutonomousLoop()
    for step, number in steps:
        taken = {0, *(issue.number for issue in loop.issues)}
        if step == "add":
            loop.add_issue(issue := Issue(number=number))
            assert issue.number == (max(taken) + 1 if number in taken else number)
        elif step == "append":
            loop.issues.append(Issue(number=number))
        elif step == "pop":
            del loop.issues[number : number + 1]
        else:
            loop = loop.model_copy(update={"issues": loop.issues[::-1]})
    assert loop == AutonomousLoop.model_construct(loop.model_fields_set, **dict(loop))
