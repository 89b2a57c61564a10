import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopdeck.core.errors import Unreadable
from loopdeck.core.loop.plan import Plan
from loopdeck.core.store import codec
from support.commands import STATES, example


def read(known=None, **document):
    return codec.decode(json.dumps({"task": "Goal", **document}).encode(), known=known)


def read_example(name):
    return codec.decode((STATES / f"{name}.json").read_bytes())


def statuses(loop):
    return [task.status for task in loop.tasks]


def test_a_full_file_is_written_back_byte_for_byte():
    expected = (STATES / "revalidating.json").read_bytes()
    assert codec.encode(read_example("revalidating")) == expected


def test_the_status_snapshot_opens_as_its_loop():
    snapshot, loop = read_example("status-snapshot"), read_example("revalidating")
    for name in ("tasks", "batches", "issues", "phase", "iteration", "started"):
        assert getattr(snapshot, name) == getattr(loop, name)
    assert snapshot.id == read_example("status-snapshot").id


def test_progress_only_in_batches_reaches_the_tasks():
    loop = read_example("progress-only-in-batches")
    assert statuses(loop) == ["done", "done", "running", "pending", "pending", "pending"]
    assert loop.tasks[0].commit_hash == "a41c2e0"


def test_the_loosely_written_file():
    loop = read_example("loosely-written")
    assert (loop.phase, statuses(loop)) == ("implement", ["done", "running", "pending"])
    assert [[task.id for task in batch.tasks] for batch in loop.batches] == [["1"], ["2", "3"]]
    assert loop.batches[1].has_conflicts
    assert (loop.issues[0].number, loop.issues[0].severity) == (1, "important")


@pytest.mark.parametrize("spelling", ["ReValidate", "re-validate", "RE_VALIDATE", "Re validate"])
def test_spellings_of_a_phase(spelling):
    assert read(phase=spelling).phase == "re_validate"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark(encoding):
    assert codec.decode('{"task": "Café"}\r\n'.encode(encoding)).task == "Café"


@pytest.mark.parametrize("blank", [None, ""])
def test_blank_means_not_given(blank):
    task = dict.fromkeys(["id", "status", "depends_on", "description"], blank)
    loop = read(phase=blank, blocker=blank, tasks=[task], issues=[{"severity": blank}])
    assert (loop.phase, loop.started, loop.blocker) == ("design", False, None)
    assert (loop.tasks[0].id, loop.tasks[0].status, loop.tasks[0].depends_on) == (
        "T1",
        "pending",
        [],
    )
    assert loop.issues[0].severity == "minor"


def test_short_forms():
    loop = read(
        tasks=["First", {"id": 2, "title": "Second", "depends_on": "T1", "touches_files": "a.py"}],
        batches=[["T1"], {"tasks": [2]}],
        issues=["Slow"],
        last_verification={"issues": ["Slow"]},
    )
    assert [batch.tasks[0].description for batch in loop.batches] == ["First", "Second"]
    assert (loop.tasks[1].depends_on, loop.tasks[1].touches_files) == (["T1"], ["a.py"])
    assert loop.issues[0].description == loop.last_verification.issues[0].description == "Slow"


def test_a_batch_that_says_nothing_of_itself_is_judged_by_its_tasks():
    tasks = [{"id": id, "touches_files": ["a.py"], "status": "done"} for id in "AB"]
    batch = read(tasks=tasks, batches=[["A", "B"]]).batches[0]
    assert (batch.has_conflicts, batch.status) == (True, "done")


@pytest.mark.parametrize(
    ("task", "copy", "batch", "expected"),
    [
        ("done", "pending", "pending", "done"),
        ("running", "failed", "running", "failed"),
        ("pending", "pending", "done", "done"),
    ],
)
def test_the_status_that_is_further_along_is_shown(task, copy, batch, expected):
    batches = [{"status": batch, "tasks": [{"id": "A", "status": copy}]}]
    loop = read(tasks=[{"id": "A", "status": task}], batches=batches)
    assert loop.tasks[0].status == loop.batches[0].tasks[0].status == expected


def test_batches_that_no_longer_fit_the_plan_are_computed_again():
    document = example("progress-only-in-batches")
    document["tasks"].append({"id": "T7", "depends_on": ["T6"]})
    loop = read(**document)
    assert [batch.status for batch in loop.batches] == ["done", "running", "pending", "pending"]


def test_a_done_batch_does_not_vouch_for_a_task_that_it_never_held():
    loop = read(tasks=[{"id": "A"}, {"id": "B"}], batches=[{"status": "done", "tasks": ["A", "A"]}])
    assert (statuses(loop), loop.batches[0].status) == (["done", "pending"], "running")


def test_a_faulty_plan_opens():
    needs = {"A": "B", "B": "A", "C": "gone", "D": "A"}
    loop = read(tasks=[{"id": id, "depends_on": [needed]} for id, needed in needs.items()])
    assert sorted(Plan(loop).faults) == ["A", "B", "C"]


def test_what_a_rewrite_of_the_same_loop_leaves_out_stays():
    known = read(id="L", phase="fix", iteration=3, max_iterations=4)
    again, other = read(known), read(known, task="Other")
    assert (again.id, again.phase, again.iteration, again.max_iterations) == ("L", "fix", 3, 4)
    assert (other.started, other.max_iterations) == (False, 8)
    assert other.id != "L"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "it is empty"),
        (b'{"task": "Goal",\n"tasks": [', "line 2, column 11: it ends too soon"),
        (b'{"task": "Goal"\n\n"phase": "fix"}', "line 3, column 1: expecting ','"),
        (b'{\n"task": "Caf\xe9"}', "line 2 is not UTF-8"),
        (b"[]", "not a loop"),
        (b'{"name": "package"}', "not a loop"),
        (b'{"phase": "lunch"}', "phase should be 'design', "),
        (b'{"task": "", "iteration": NaN}', "iteration should be a finite number"),
        (b'{"tasks": [{}, {"status": "blocked"}]}', "tasks[1].status should be"),
        (b'{"task": "", "batches": [[{"status": "done"}]]}', "batches[0].tasks[0].id is missing"),
        pytest.param(b"[" * 200_000, "nested too deeply", id="deep"),
    ],
)
def test_a_fault_is_given_by_line_or_field(data, cause):
    with pytest.raises(Unreadable, match=re.escape(cause)):
        codec.decode(data)


@pytest.mark.parametrize(
    "holding",
    [
        lambda many: {"tasks": many},
        lambda many: {"issues": many},
        lambda many: {"batches": many},
        lambda many: {"batches": [{"tasks": many}]},
        lambda many: {"last_verification": {"issues": many}},
    ],
)
def test_too_many_entries_are_refused_before_any_is_looked_at(holding):
    with pytest.raises(Unreadable, match=r"100,001 \w+, and the limit is 100,000"):
        read(**holding([False] * 100_001))


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


scalars = st.sampled_from([None, True, 0, -1, 2, 1.5, 10**30, "", "T1", "done", "\ud800", "\x1b["])
keys = st.sampled_from(["id", "tasks", "status", "title", "other"])
values = scalars | st.lists(scalars, max_size=2) | st.dictionaries(keys, scalars, max_size=2)


@settings(max_examples=300)
@given(
    st.sampled_from(sorted(path.stem for path in STATES.iterdir())),
    st.lists(st.tuples(st.integers(0, 250), values), min_size=1, max_size=2),
)
def test_a_damaged_file_is_refused_or_reads_as_a_loop_that_survives_being_written(name, damage):
    document = example(name)
    for index, value in damage:
        found = list(places(document))
        holder, key = found[index % len(found)]
        holder[key] = json.loads(json.dumps(value))
    try:
        loop = codec.decode(json.dumps(document).encode())
    except Unreadable:
        return
    assert codec.decode(codec.encode(loop)).model_dump() == loop.model_dump()
    assert sorted(id(t) for b in loop.batches for t in b.tasks) == sorted(map(id, loop.tasks))


def test_a_number_as_an_id_keeps_its_digits_and_other_numbers_stay_numbers():
    loop = codec.decode(
        b'{"tasks": [{"id": 1.1, "hours": 2.50}, {"id": 1.10}, {"id": 2, "depends_on": [1.10]}],'
        b' "batches": [[1.1, {"id": 1.10}], [2]]}'
    )
    assert [[task.id for task in batch.tasks] for batch in loop.batches] == [["1.1", "1.10"], ["2"]]
    assert loop.tasks[2].depends_on == ["1.10"]
    assert json.loads(codec.encode(loop.model_copy(deep=True)))["tasks"][0]["hours"] == 2.5
