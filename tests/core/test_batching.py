import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopdeck import AutonomousLoop, BadInput, LoopTask, TaskStatus
from loopdeck.core.loop.batching import layer
from loopdeck.core.loop.generous import ensure_batches
from loopdeck.core.loop.plan import Plan


def planned(*entries):
    """`"T3 T1 T2"` is the task T3, which depends on T1 and T2."""
    tasks = [LoopTask(id=id, depends_on=needs) for id, *needs in map(str.split, entries)]
    return AutonomousLoop(tasks=tasks)


def ids(loop):
    return [[task.id for task in batch.tasks] for batch in loop.batches]


def test_batches_are_depths_in_plan_order():
    loop = planned("D B A", "C", "B A", "A", "E C C")
    loop.compute_batches()
    assert ids(loop) == [["C", "A"], ["B", "E"], ["D"]]
    assert [batch.index for batch in loop.batches] == [0, 1, 2]
    assert loop.total_batch_count() == 3
    assert loop.get_batch(2) is loop.batches[2]
    assert loop.get_batch(3) is loop.get_batch(-1) is loop.get_task("F") is None


@pytest.mark.parametrize(
    ("entries", "fault"),
    [
        (["T1", "T1"], "duplicate task id T1"),
        (["T1 T9"], "T1 depends on unknown task T9"),
        (["T1 T1"], "T1 → T1"),
        (["T0 T3", "T1 T3", "T2", "T3 T1 T2"], "T1 → T3 → T1"),
        (["A B", "B C", "C A"], "A → B → C → A"),
        ([f"T{n} T{(n + 1) % 3000}" for n in range(3000)], "T9 → … → T2999 → T0"),
    ],
)
def test_faults_are_refused_by_name(entries, fault):
    loop = planned(*entries)
    with pytest.raises(BadInput, match=fault):
        loop.compute_batches()
    assert loop.batches == []


def test_recomputing_keeps_progress():
    loop = planned("A", "B A", "C B")
    loop.compute_batches()
    loop.get_batch(0).status = TaskStatus.DONE
    loop.get_batch(1).status = TaskStatus.RUNNING
    loop.get_task("A").commit_hash = "abc"
    loop.compute_batches()
    assert [batch.status for batch in loop.batches] == ["done", "running", "pending"]
    assert (loop.completed_batch_count(), loop.next_pending_batch().index) == (1, 2)

    loop.add_task(LoopTask(id="D"))
    loop.add_task(LoopTask(id="E", depends_on=["A"]))
    loop.compute_batches()
    assert [batch.status for batch in loop.batches] == ["running", "running", "pending"]
    progress = [(task.status, task.commit_hash) for task in loop.get_batch(0).tasks]
    assert progress == [("done", "abc"), ("pending", None)]


@st.composite
def graphs(draw, *, faulty):
    names = [f"T{n}" for n in range(draw(st.integers(1, 8)))]
    needs = {}
    for position, name in enumerate(names):
        allowed = [*names, "gone"] if faulty else names[:position]
        needs[name] = draw(st.lists(st.sampled_from(allowed), max_size=3)) if allowed else []
    return {name: needs[name] for name in draw(st.permutations(names))}


def loop_of(graph):
    return planned(*(" ".join([name, *needs]) for name, needs in graph.items()))


def reachable(graph, name):
    found = list(graph[name])
    for other in found:
        found += set(graph.get(other, ())).difference(found)
    return found


@given(graphs(faulty=False))
def test_a_batch_holds_the_tasks_of_one_longest_path(graph):
    def depth(name):
        return max((depth(needed) + 1 for needed in graph[name]), default=0)

    loop = loop_of(graph)
    loop.compute_batches()
    levels = range(max(map(depth, graph)) + 1)
    assert ids(loop) == [[name for name in graph if depth(name) == level] for level in levels]


@given(graphs(faulty=True))
def test_a_faulty_plan_is_shown_with_exactly_the_tasks_concerned_marked(graph):
    loop = loop_of(graph)
    ensure_batches(loop)
    batch_of = {name: index for index, batch in enumerate(ids(loop)) for name in batch}
    assert sorted(name for batch in ids(loop) for name in batch) == sorted(graph)

    faults = Plan(loop).faults
    assert set(faults) == {n for n in graph if "gone" in graph[n] or n in reachable(graph, n)}
    for fault in faults.values():
        cycle = re.findall(r"T\d", fault.partition("cycle")[2])
        assert all(needed in graph[name] for name, needed in pairwise(cycle))
    for name in graph:
        for needed in set(graph[name]) - {"gone"}:
            assert batch_of[needed] < batch_of[name] or name in reachable(graph, needed)


def test_both_tasks_with_one_id_are_marked():
    assert set(layer(planned("A", "B", "A").tasks).faults) == {0, 2}


def test_what_can_start_and_why_the_rest_cannot():
    loop = planned("A", "B", "C", "D", "E A", "F", "G F", "H H")
    for id, path in {"A": "a.py", "B": "./a.py", "C": "src/", "D": "src/d.py"}.items():
        loop.get_task(id).touches_files = [path]
    loop.get_task("B").status = "running"
    loop.get_task("F").status = "failed"
    ensure_batches(loop)
    plan = Plan(loop)
    assert [task.id for task in plan.startable()] == ["C"]
    assert [plan.obstacle(loop.get_task(id)) for id in "ACEGH"] == [
        "B is working on a.py",
        None,
        "it waits for A",
        "F failed",
        "dependency cycle H → H",
    ]


@pytest.mark.parametrize(
    ("taken", "suggested"),
    [([], "T1"), (["T2", "T1"], "T3"), (["api-009"], "api-010"), (["a", "b"], "T3")],
)
def test_the_suggested_id_is_free_and_in_the_plan_s_style(taken, suggested):
    assert Plan(planned(*taken)).suggested_id() == suggested
