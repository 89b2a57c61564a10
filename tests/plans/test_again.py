"""Importing into a loop that has a history."""

import pytest

from loopdeck.core.errors import Refused
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus
from support.commands import FileAgent, history, shown, snapshot


def boxes(*titles):
    return "".join(f"- [ ] {title}\n" for title in titles)


def standing(project):
    return {t.description.splitlines()[0]: (t.id, t.status) for t in shown(project).tasks}


def test_a_first_import_starts_a_loop_of_the_operators(load, project, supervisor):
    load("# Ship it\n- [ ] One\n- [~] Two\n")
    assert (shown(project).task, shown(project).phase) == ("Ship it", LoopPhase.PLAN)
    assert any("line 3: “Two” is marked [~]" in text for _, text in history(project))
    with pytest.raises(Refused, match="Only the operator"):
        supervisor.speaking_as("agent").remove_task("T1")


def test_a_finished_loop_gives_way(load, project, supervisor):
    supervisor.init("Old")
    supervisor.set_phase(LoopPhase.DONE, "enough")
    assert load(boxes("One")).began
    assert len([*project.archive.iterdir()]) == 1


def test_progress_follows_items_that_move_and_change(load, project, supervisor):
    load(boxes("Parse the config file", "Add login", "Write docs", "Drop me"))
    supervisor.mark_task("T1", TaskStatus.DONE)
    supervisor.mark_task("T2", TaskStatus.RUNNING)
    load(boxes("Add logout", "Add login", "Parse and check the config files") + "- [x] Write docs")
    assert standing(project) == {
        "Add logout": ("T5", "pending"),
        "Add login": ("T2", "running"),
        "Parse and check the config files": ("T1", "done"),
        "Write docs": ("T3", "done"),
    }


def test_twins_are_told_apart_by_their_heading(load, project, supervisor):
    load("## A\n- [ ] Test\n")
    supervisor.mark_task("T1", TaskStatus.DONE)
    tasks = load("## B\n- [ ] Test\n## A\n- [ ] Test\n").tasks
    assert [task.status for task in tasks] == ["pending", "done"]


def test_renumbering_does_not_move_progress(load, project, supervisor):
    load(boxes("T001 Model"))
    supervisor.mark_task("T001", TaskStatus.DONE)
    load(boxes("T001 Schema", "T002 Model"))
    assert standing(project) == {"Schema": ("T001-2", "pending"), "Model": ("T001", "done")}


def test_changes_made_in_the_loop_stand(load, project, supervisor):
    load(boxes("One", "Two"))
    supervisor.edit_task("T1", touches_files=["a.py"])
    supervisor.remove_task("T2")
    assert load(boxes("One", "Two")).counts()["unchanged"] == 1
    assert [t.touches_files for t in shown(project).tasks] == [["a.py"]]


def test_an_agent_cannot_remove_a_task_by_editing_the_plan(load, project, supervisor):
    load(boxes("One", "Two"))
    supervisor.who = "agent"
    load(boxes("One"))
    assert [*standing(project)] == ["One", "Two"]


def test_two_plans_may_use_the_same_ids(load, project):
    for _ in range(2):
        load(boxes("T001 Scaffold", "T002 Cart"), "specs/cart/tasks.md")
        load(boxes("T001 Scaffold", "T002 Pay"), "specs/pay/tasks.md")
    assert {t.id: t.depends_on for t in shown(project).tasks} == {
        "T001": [],
        "T002": ["T001"],
        "pay/T001": [],
        "pay/T002": ["pay/T001"],
    }


def test_another_plan_in_the_same_file_inherits_nothing(load, project):
    load({"project": "A", "userStories": [{"id": "US-1", "title": "Cart", "passes": True}]})
    load({"project": "B", "userStories": [{"id": "US-1", "title": "Pay", "passes": False}]})
    assert standing(project) == {"Cart": ("US-1", "done"), "Pay": ("plan/US-1", "pending")}


@pytest.mark.parametrize("lost", ["plan.txt", ".loopdeck/imports.json"])
def test_a_moved_plan_or_a_lost_record_repeats_nothing(load, project, lost):
    load(boxes("One", "Two"))
    (project.root / lost).unlink()
    assert load(boxes("One", "Two", "Three"), "TODO.md").counts()["added"] == 1


def test_an_import_survives_a_stale_write(load, project):
    load(boxes("T001 One"))
    agent = FileAgent(project)
    load(boxes("T001 One, better", "T002 Two"))
    agent.write()
    assert [*standing(project)] == ["One, better", "Two"]


def test_a_dry_run_writes_nothing(load, project):
    load(boxes("One"))
    before = snapshot(project.store)
    assert load(boxes("One", "Two"), dry_run=True).counts()["added"] == 1
    assert snapshot(project.store) == before


def test_a_bead_without_an_id_is_recognised(load):
    load('{"id": "", "title": "?"}')
    assert load('{"id": "", "title": "?"}').counts()["unchanged"] == 1
