"""What the operator did, against an agent that writes from a copy that it read earlier."""

import pytest

from loopdeck import IssueVerdict, LoopPhase, TaskStatus, VerificationResult
from loopdeck.core.errors import Refused
from loopdeck.core.stop import emergency_stop
from loopdeck.core.store.store import Store
from loopdeck.core.supervisor import Supervisor
from support.commands import FileAgent, example, read_file, shown, write_file


@pytest.fixture
def operator(project):
    tasks = [{"id": "T1", "description": "First"}, {"id": "T2", "description": "Second"}]
    issues = [{"number": 1, "description": "Slow", "verdict": "confirmed"}]
    loop = {"id": "L", "task": "Goal", "phase": "plan", "iteration": 1, "batches": []}
    write_file(project, {**loop, "tasks": tasks, "issues": issues})
    return Supervisor(project)


@pytest.fixture(params=[True, False], ids=["stamping", "script"])
def agent(request, project, operator):
    return FileAgent(project, stamps=request.param)


def settled(project):
    """The loop after a dashboard has taken in the last write."""
    before = shown(project).model_dump(exclude={"updated_at"})
    Store(project).sync()
    assert shown(project).model_dump(exclude={"updated_at"}) == before
    return shown(project)


def plan(project):
    return {task.id: task.description for task in settled(project).tasks}


def verdicts(project):
    return [(i.number, i.description, i.verdict) for i in settled(project).issues]


def test_an_added_task_survives_any_number_of_stale_writes(project, operator, agent):
    operator.add_task("T3", "Mine", depends_on=["T1"])
    for status in ("pending", "running", "done"):
        agent.change_task("T1", status=status)
        agent.write()
        assert settled(project).get_task("T1").status == status
        assert [task["id"] for task in read_file(project)["batches"][1]["tasks"]] == ["T3"]


def test_a_task_that_the_agent_has_seen_is_the_agent_s_to_drop(project, operator, agent):
    operator.add_task("T3", "Mine")
    agent.read()
    agent.write()
    assert "T3" in plan(project)
    agent.write(tasks=agent.copy["tasks"][:2], batches=[])
    assert "T3" not in plan(project)


def test_an_id_given_twice_keeps_both_tasks_and_what_depends_on_each(project, operator, agent):
    operator.add_task("T3", "Mine")
    operator.add_task("T4", "After mine", depends_on=["T3"])
    operator.edit_task("T2", depends_on=["T3"])
    agent.add("tasks", id="T3", description="Theirs")
    agent.add("tasks", id="T5", description="After theirs", depends_on=["T3"])
    for _ in range(2):
        agent.write()
        names = plan(project)
        assert (len(names), names["T3"], names["T3-2"]) == (6, "Theirs", "Mine")
        needs = [shown(project).get_task(id).depends_on for id in ("T2", "T4", "T5")]
        assert needs == [["T3-2"], ["T3-2"], ["T3"]]


def test_the_same_task_added_by_both_is_one(project, operator, agent):
    operator.add_task("T3", "Same")
    agent.add("tasks", id="T3", description="Same", status="running")
    agent.write()
    assert [task.status for task in settled(project).tasks[2:]] == ["running"]


def test_progress_edits_and_removals_survive(project, operator, agent):
    operator.mark_task("T1", TaskStatus.DONE)
    operator.edit_task("T1", description="Reworded")
    operator.remove_task("T2")
    agent.change_task("T1", status="running")
    agent.write()
    assert [(t.description, t.status) for t in settled(project).tasks] == [("Reworded", "done")]


def test_the_last_of_several_edits_survives(project, operator, agent):
    operator.edit_task("T1", touches_files=["a.py"])
    agent.read()
    operator.edit_task("T1", touches_files=["b.py"])
    agent.write()
    assert settled(project).get_task("T1").touches_files == ["b.py"]


def test_a_new_task_inherits_nothing_from_a_removed_one_with_its_id(project, operator, agent):
    operator.remove_task("T2")
    operator.add_task("T2", "Another")
    agent.change_task("T2", status="done")
    agent.write()
    assert [(t.description, t.status) for t in settled(project).tasks[1:]] == [
        ("Another", "pending")
    ]


def test_a_verdict_follows_its_issue_not_its_number(project, operator, agent):
    operator.judge_issue(1, IssueVerdict.DEFERRED)
    seen = shown(project).get_issue(1)
    agent.copy["issues"][0]["number"] = 2
    agent.add("issues", number=1, description="Other")
    agent.write()
    assert verdicts(project) == [(2, "Slow", "deferred"), (1, "Other", None)]
    with pytest.raises(Refused, match="another issue"):
        operator.judge_issue(1, IssueVerdict.CONFIRMED, seen=seen)


def test_a_number_given_twice_keeps_both_issues(project, operator, agent):
    operator.add_issue("Mine")
    operator.judge_issue(2, IssueVerdict.DEFERRED)
    agent.add("issues", number=2, description="Theirs")
    for _ in range(2):
        agent.write()
        assert verdicts(project)[1:] == [(2, "Theirs", None), (3, "Mine", "deferred")]


def test_a_verdict_that_was_taken_back_stays_taken_back(project, operator, agent):
    operator.judge_issue(1, IssueVerdict.DEFERRED)
    agent.read()
    operator.judge_issue(1, IssueVerdict.CONFIRMED)
    agent.write()
    assert verdicts(project) == [(1, "Slow", "confirmed")]


def test_a_verdict_that_the_agent_has_seen_is_the_agent_s_to_change(project, operator, agent):
    operator.judge_issue(1, IssueVerdict.DEFERRED)
    agent.read()
    operator.add_task("T3", "Not seen yet")
    agent.write()
    settled(project)
    agent.copy["issues"][0]["verdict"] = "confirmed"
    agent.write()
    assert verdicts(project) == [(1, "Slow", "confirmed")]


def test_a_stop_holds_until_resume_whatever_is_written(project, operator, agent):
    emergency_stop(project, "operator", "enough")
    for overwrite in (
        agent.write,
        lambda: FileAgent(project, stamps=agent.stamps).write(emergency_stopped=False),
        lambda: write_file(project, example("revalidating")),
        project.stop_flag.unlink,
    ):
        overwrite()
        assert (settled(project).blocker, project.stop_flag.read_text()) == ("enough", "enough\n")
        assert read_file(project)["emergency_stopped"]
    operator.resume()
    assert not settled(project).emergency_stopped
    assert not project.stop_flag.exists()


@pytest.mark.parametrize(
    "stop",
    [
        lambda project, agent: emergency_stop(project, "operator", "first"),
        lambda project, agent: agent.write(emergency_stopped=True, blocker="first"),
        lambda project, agent: agent.write(emergency_stopped=True),
    ],
    ids=["operator", "agent", "agent without a reason"],
)
@pytest.mark.parametrize("again", [False, True])
def test_a_resume_survives_a_copy_that_is_still_stopped(project, operator, agent, stop, again):
    stop(project, agent)
    agent.read()
    assert settled(project).emergency_stopped
    assert project.stop_flag.exists()
    if again:
        emergency_stop(project, "operator", "second")
    operator.resume(max_iterations=12)
    agent.write(last_commit="abc")
    loop = settled(project)
    assert (loop.emergency_stopped, loop.blocker, loop.max_iterations) == (False, None, 12)
    agent.write(emergency_stopped=True, blocker="something new")
    assert settled(project).emergency_stopped


def test_a_foreign_phase_wins_only_when_it_is_new(project, operator, agent):
    operator.advance()
    agent.write(last_commit="abc")
    assert settled(project).phase == "implement"
    agent.write(phase="verify")
    assert settled(project).phase == "verify"
    operator.set_phase(LoopPhase.DESIGN)
    agent.write(last_commit="def")
    assert settled(project).phase == "design"


def test_a_phase_that_the_operator_passed_through_does_not_come_back(project, operator, agent):
    operator.set_phase(LoopPhase.FIX)
    agent.read()
    operator.advance()
    agent.write()
    assert (settled(project).phase, shown(project).iteration) == ("verify", 2)


def test_an_iteration_that_only_the_agent_changed_is_the_agent_s(project, operator, agent):
    for iteration in (3, 2):
        agent.write(iteration=iteration)
        assert settled(project).iteration == iteration


def test_the_later_verification_is_kept(project, operator, agent):
    with operator.store.edit("gates") as draft:
        draft.loop.record_verification(VerificationResult(timestamp="2026-01-02T00:00:00Z"))
        draft.tell("verify", "red")
    for day, kept in ((1, "02"), (3, "03")):
        agent.write(last_verification={"timestamp": f"2026-01-0{day}T00:00:00.123456789+00:00"})
        assert settled(project).last_verification.timestamp[8:10] == kept


def test_an_agent_that_writes_snapshots_keeps_one_loop(project):
    document = example("status-snapshot")
    write_file(project, document)
    Supervisor(project).add_task("T7", "Mine")
    write_file(project, document | {"phase": "fix"})
    assert (plan(project)["T7"], shown(project).phase) == ("Mine", "fix")
