import json

import pytest

from loopdeck.core.store import store
from support.commands import (
    STATES,
    FileAgent,
    call,
    example,
    read_file,
    shown,
    snapshot,
    succeed,
    write_file,
)

READERS = [
    "status",
    "status --line",
    "status --json",
    "status --diagnostic",
    "task list",
    "task next",
    "issue list",
    "log",
]


@pytest.fixture
def run(project, monkeypatch):
    monkeypatch.setattr(store, "_WRITER_PATIENCE", 0)
    return lambda line, *more: succeed(project, *line.split(), *more)


@pytest.fixture
def planned(run):
    run("init Add rate limiting")
    run("task add T1 Bucket --touches a.py")
    run("task add T2 Metrics --touches ./a.py --touches b.py")
    run("task add T3 Docs --depends-on T1,T2")
    run("issue add Slow --severity High --location a.py:3 --evidence 3s")


def next_ids(run):
    return [task["id"] for task in json.loads(run("task next --json"))]


def test_tasks_become_startable_as_others_finish(project, run, planned):
    assert next_ids(run) == ["T1"]
    run("task start T2")
    assert next_ids(run) == []
    assert run("task start T1") == "Started T1 Bucket, although T2 is working on a.py\n"
    run("task done T2 --commit abc123")
    run("task fail T1")
    assert next_ids(run) == []
    run("task done T1")
    assert next_ids(run) == ["T3"]
    run("task reset T1")
    assert run("task list") == "T1  pending  Bucket\nT2  done     Metrics\nT3  pending  Docs\n"
    assert shown(project).last_commit == shown(project).get_task("T2").commit_hash == "abc123"


def test_editing_and_removing_recompute_the_batches(project, run, planned):
    run("task edit T3 New words --depends-on", "")
    run("task remove T2")
    (batch,) = read_file(project)["batches"]
    assert [task["description"] for task in batch["tasks"]] == ["Bucket", "New words"]
    assert not batch["has_conflicts"]


def test_a_fault_that_the_agent_left_can_be_worked_around_and_mended(project, run):
    needs = {"A": ["B", "gone"], "B": ["A"], "C": ["D"]}
    write_file(project, {"tasks": [{"id": id, "depends_on": needs[id]} for id in needs]})
    assert "fault    dependency cycle A → B → A" in run("status")
    assert "C → D → C" in call(project, "task", "add", "D", "Closes", "--depends-on", "C").err
    run("task add D Fills the gap")
    run("task edit A Reworded")
    run("task edit A --depends-on B,C")
    run("task edit A --depends-on C")
    assert "fault" not in run("status")


def test_triage(project, run, planned):
    run("issue add Typo")
    assert run("issue verdict #1 Confirmed --reason Seen") == "Judged #1 confirmed: Seen\n"
    run("issue fixed 1 --commit abc")
    run("issue fixed 1")
    (issue,) = json.loads(run("issue list is:fixed --json"))
    assert (issue["severity"], issue["evidence"], issue["fix_commit"]) == ("important", "3s", "abc")
    assert run("issue list -- -is:fixed").split() == ["#2", "minor", "untriaged", "Typo"]
    run("issue reopen 1")
    assert len(run("issue list is:open").splitlines()) == 2


def test_the_iteration_limit_stops_the_loop_until_more_are_allowed(project, run):
    run("init Goal --max-iterations 1")
    assert run("advance") == "Moved to Plan\n"
    run("phase fix")
    status, _, err = call(project, "advance")
    assert status == 1
    assert "resume --max-iterations 3" in err
    assert project.stop_flag.exists()
    run("resume --max-iterations 3")
    assert run("advance") == "Moved to Verify, iteration 2\n"


@pytest.mark.parametrize("line", ["advance", "phase fix", "task start T1", "task next", "init New"])
def test_a_stop_refuses_what_would_carry_on(project, run, planned, line):
    run("stop wrong branch")
    status, _, err = call(project, *line.split())
    assert (status, "wrong branch" in err) == (1, True)
    assert run("status --line").startswith("STOPPED")
    run("resume")
    run(line)


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("task add T1 Again", 2, "Duplicate task id T1"),
        ("task add T4 New --depends-on t1", 2, "unknown task t1. Did you mean 'T1'?"),
        ("task add T4 New --depends-on T4", 2, "T4 → T4"),
        ("task add a,b New", 2, "cannot be a task id"),
        ("task add _ New", 2, "cannot be a task id"),
        ("task add T4 _", 2, "description is empty"),
        ("task add T4", 2, "loopdeck task add --help"),
        ("task edit T1 --depends-on T3", 2, "T1 → T3 → T1"),
        ("task edit T1 --description _", 2, "description is empty"),
        ("task edit T1", 2, "Nothing to change"),
        ("task done T9", 2, "no task T9"),
        ("task done a|b|c|d", 2, "no task a b c"),
        ("task remove T1", 1, "needed by T3"),
        ("issue add _", 2, "description is empty"),
        ("issue add Bad --severity critcal", 2, "Did you mean 'critical'?"),
        ("issue verdict 9 confirmed", 2, "no issue #9"),
        ("issue verdict one confirmed", 2, "not an issue's number"),
        ("issue verdict 1 maybe", 2, "Use one of: confirmed"),
        ("issue list is:odd", 2, "Use open, closed"),
        ("phase lunch", 2, "not a phase"),
        ("init _", 2, "goal is empty"),
        ("init Goal --max-iterations 256", 2, "1 to 255"),
        ("resume", 1, "Nothing to resume"),
        ("resume --max-iterations 0", 2, "iteration 1"),
        ("restore", 1, "nothing to restore"),
        ("status --json --line", 2, "Choose one"),
        ("stauts", 2, "Did you mean 'status'?"),
        ("--read-only advance", 2, "for the dashboard"),
        ("-C missing status", 2, "does not exist"),
    ],
)
def test_a_refusal_is_short_and_changes_nothing(project, planned, line, status, words):
    before = snapshot(project.root)
    # `_` stands for an empty argument, and `|` for a line break.
    result = call(project, *(word.strip("_").replace("|", "\n") for word in line.split()))
    assert (result.status, result.out) == (status, "")
    assert words in result.err
    assert len(result.err.splitlines()) <= 2
    assert snapshot(project.root) == before


@pytest.mark.parametrize(
    "line", [*READERS, "advance", "task add T1 A", "resume", "restore", "stop"]
)
def test_without_a_loop_a_command_fails_and_leaves_nothing(project, line):
    assert call(project, *line.split()).status in (1, 2)
    assert list(project.root.iterdir()) == []


def test_reading_writes_nothing_even_when_the_file_is_stale(project, run, planned):
    agent = FileAgent(project)
    run("task add T4 Mine")
    agent.write(phase="plan")
    before = snapshot(project.root)
    for line in READERS:
        run(line)
    assert "T4" in run("task list")
    assert run("log -n 1").endswith("agent     moved to Plan\n")
    assert snapshot(project.root) == before


def test_reading_runs_nothing_from_the_project_or_its_state(project, run):
    command = f"touch {project.root}/ran"
    (project.root / "loopdeck.toml").write_text(f'[gates]\ntests = "{command}"\n')
    (project.root / "Makefile").write_text(f"x := $(shell {command})\ntest:\n")
    write_file(project, {"task": f"$({command})", "tasks": [{"verification": command}]})
    for line in READERS:
        run(line)
    assert not (project.root / "ran").exists()


def test_status_json_is_the_file_and_the_supervisor(project, run):
    write_file(project, example("revalidating") | {"score": float("nan")})
    printed = json.loads(run("status --json"))
    assert printed.pop("supervisor") == {
        "proof": "reported",
        "alerts": [],
        "edit_gate": {"edits": 0, "pending": False, "failures": 0},
        "handoff": None,
        "pause": None,
        "queued": [],
        "agents": [],
        "changed": [],
        "accepted": [],
        "forced": None,
    }
    assert printed == example("revalidating") | {"score": None}


def test_the_summaries(project, run):
    write_file(project, example("progress-only-in-batches") | {"blocker": "needs a key"})
    lines = run("status").splitlines()
    assert lines.pop(2).startswith("phase    Implement for ")
    assert lines == [
        "Add rate limiting to the API",
        "blocked  needs a key",
        "tasks    2/6 done, 1/3 batches",
        "running  T3",
        "conflict T3, T4 on api/app.py",
        "issues   0 to fix, 0 to triage, 0 fixed",
        "proof    none: the gates have not been run",
    ]
    assert run("status --line").startswith("BLOCKED · Implement 1/8 · 2/6 tasks · proof none · Add")


def test_a_done_that_the_agent_wrote_is_unverified(project, run):
    write_file(project, example("revalidating") | {"phase": "done"})
    assert run("status --line").startswith("Done, unverified")


@pytest.mark.parametrize("path", sorted(STATES.iterdir()), ids=lambda path: path.stem)
def test_a_state_file_anywhere_can_be_read_and_changed(project, run, path):
    copy = project.root / "state.json"
    copy.write_bytes(path.read_bytes())
    assert run("status -C state.json").startswith(example(path.stem)["task"])
    assert list(project.root.iterdir()) == [copy]
    run("task add N New -C state.json")
    assert json.loads(copy.read_text())["tasks"][-1]["id"] == "N"


def test_log_counts_whole_events(project, run, planned):
    with project.journal.open("a") as file:
        file.write('{"at": "20')
    run("advance")
    texts = [event["text"] for event in json.loads(run("log -n 2 --json"))]
    assert texts == ["reported #1 Slow", "moved to Plan"]


def test_restore_is_the_way_out_of_a_broken_file(project, run, planned):
    project.state.write_text('{\n"task": }')
    status, _, err = call(project, "status")
    assert (status, "line 2" in err, "loopdeck restore" in err) == (2, True, True)
    run("restore")
    assert len(read_file(project)["tasks"]) == 3
