import json

import pytest

from loopdeck.core.errors import BadInput


def story(id, **fields):
    return {"id": id, "title": f"Story {id}", "passes": False, **fields}


def task(id, **fields):
    return {"id": id, "title": f"Task {id}", "status": "pending", **fields}


def bead(id, *links, **fields):
    needs = [{"issue_id": id, "depends_on_id": other, "type": kind} for kind, other in links]
    return json.dumps({"id": id, "title": f"Bead {id}", "dependencies": needs, **fields}) + "\n"


@pytest.mark.parametrize(
    "wrap", [list, lambda s: {"stories": s}, lambda s: {"prd": {"userStories": s}}]
)
def test_classic_ralph_goes_by_priority(needs, wrap):
    stories = [story("A", priority=2), story("B", priority=0), story("C", priority=0)]
    assert needs(wrap(stories)) == {"B": [], "C": [], "A": ["B", "C"]}


def test_ralph_that_states_dependencies_implies_none(needs):
    stories = [story("A", priority=1, dependsOn=["C"]), story("B", priority=2), story("C")]
    assert needs({"userStories": stories}) == {"A": ["C"], "B": [], "C": []}


def test_a_story_keeps_its_detail_criteria_and_status(load):
    fields = {"description": "Edit src/a.py", "acceptanceCriteria": ["One", "Two"], "passes": True}
    [found] = load({"userStories": [story("A", **fields)]}).tasks
    assert found.description == "Story A\n\nEdit src/a.py"
    assert (found.verification, found.status) == ("One\nTwo", "done")
    assert found.touches_files == ["src/a.py"]


def test_each_repair_is_named_with_its_place(load):
    stories = [
        story("A", dependsOn=["B"]),
        story("B", dependsOn=["A", "Z"]),
        story("A"),
        None,
        story("C", status="cancelled"),
    ]
    outcome = load({"userStories": stories})
    assert [t.id for t in outcome.tasks] == ["A", "B", "A-2"]
    assert sorted(outcome.warnings) == [
        "$.userStories[1]: B no longer waits for Z, which is not in the plan",
        "$.userStories[1]: dependency cycle A → B → A; B no longer waits for A",
        "$.userStories[2]: duplicate id A; imported as A-2",
        "$.userStories[3]: left out: it is not a task",
        "$.userStories[4]: C is left out: cancelled",
    ]


def test_subtasks_name_siblings_or_tasks(needs):
    subtasks = [
        task(1, dependencies=[1]),
        task(2, dependencies=[1]),
        task(3, dependencies="2.1,2.2"),
    ]
    found = needs({"tasks": [task(1), task(2, dependencies=[1], subtasks=[*subtasks, "Tidy"])]})
    assert found == {
        "1": [],
        "2": ["1", "2.1", "2.2", "2.3", "2.4"],
        "2.1": ["1"],
        "2.2": ["2.1"],
        "2.3": ["2.1", "2.2"],
        "2.4": ["1"],
    }


def test_float_ids_keep_their_digits(needs):
    subtasks = '[{"id": 7.1, "title": "a"}, {"id": 7.10, "title": "b"}]'
    assert [*needs(f'{{"tasks": [{{"id": 7, "title": "c", "subtasks": {subtasks}}}]}}')] == [
        *("7", "7.1", "7.10")
    ]


def test_tags_are_separate_plans(load):
    plan = {
        "master": {"tasks": []},
        "tags": {"api": {"tasks": [task(1)]}, "ui": {"tasks": [task(1)]}},
    }
    assert load(plan).warnings == ["$.tags.ui.tasks: 1 task left out; import with --tag ui"]
    assert [t.id for t in load(plan, tag="ui").tasks] == ["ui/1"]
    with pytest.raises(BadInput, match="Did you mean 'api'"):
        load(plan, tag="apis")


def test_beads_wait_for_blockers_and_epics_for_children(needs):
    text = (
        bead("e")
        + bead("e.1", ("parent-child", "e"), ("related", "x"))
        + bead("x", ("blocks", "e"))
    )
    assert needs(text) == {"e": ["e.1"], "e.1": [], "x": ["e"]}


def test_beads_after_a_bad_merge(load):
    outcome = load(
        "<<<<<<< HEAD\n"
        + bead("a", status="closed", updated_at="2026-02")
        + bead("a", status="open", updated_at="2026-01")
        + bead("b", status="tombstone")
        + bead("c", ("blocks", "b"))
    )
    assert [(t.id, t.status) for t in outcome.tasks] == [("a", "done"), ("c", "pending")]
    assert [w.partition(":")[0] for w in outcome.warnings] == [f"line {n}" for n in (1, 3, 4, 5)]


def test_people_are_not_carried_over(load, project):
    load(bead("a", owner="kim@example.org", assignee="Kim Doe", notes="Ask kim@example.org"))
    stored = "".join(path.read_text() for path in project.store.glob("*.json*"))
    assert "Bead a" in stored
    assert "kim@" not in stored
    assert "Kim Doe" not in stored


def test_json_pasted_with_its_fence(load):
    outcome = load(f"```json\n{json.dumps([story('A', priority='soon')])}\n```\n")
    assert outcome.warnings == ["$[0]: the priority 'soon' of A is ignored"]
