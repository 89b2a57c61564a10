"""Real processes on one store."""

import signal
import subprocess

import pytest

from loopdeck.core.store.store import Store
from loopdeck.core.supervisor import Supervisor
from support.commands import FileAgent, history, read_file, shown
from support.processes import Playground, python

WRITER = """
from loopdeck.core.supervisor import Supervisor
operator = Supervisor(project)
print("ready", flush=True)
sys.stdin.read()
for number in range(int(sys.argv[3])):
    operator.add_task(id := f"{sys.argv[2]}-{number}", "Work")
    print(id, flush=True)
"""
# Dies just before its nth touch of the store, so every gap between two steps is tried.
DOOMED = """
import os
from itertools import count
from loopdeck.core.supervisor import Supervisor
Supervisor(project).add_task("first", "Work")
for fatal in count():
    if not (child := os.fork()):
        steps = count()
        def hook(event, arguments):
            if event in ("open", "os.rename", "os.remove", "os.chmod") and next(steps) == fatal:
                os.kill(os.getpid(), 9)
        sys.addaudithook(hook)
        Supervisor(project).add_task(f"T{fatal}", "Work")
        os._exit(0)
    print(fatal, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.stdin.readline()
"""
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


@pytest.fixture
def playground(project):
    Supervisor(project).init("Goal")
    playground = Playground(project)
    yield playground
    playground.close()


def start_writers(playground, names, each):
    commands = (python(WRITER, playground.project, name, str(each)) for name in names)
    writers = [playground.start(command, **PIPES) for command in commands]
    for writer in writers:
        assert writer.stdout.readline() == "ready\n"
    for writer in writers:
        writer.stdin.close()
    return writers


def ids(project):
    return {task.id for task in shown(project).tasks}


def test_writers_and_a_dashboard_lose_no_update(project, playground):
    writers, dashboard = start_writers(playground, "abcdef", 10), Store(project)
    while any(writer.poll() is None for writer in writers):
        assert dashboard.read().fault is None
        dashboard.sync()
    expected = {f"{name}-{number}" for name in "abcdef" for number in range(10)}
    assert {task["id"] for task in read_file(project)["tasks"]} == expected
    assert [who for who, _ in history(project)] == ["operator"] * 61


def test_writers_lose_no_update_to_an_agent_that_keeps_overwriting(project, playground):
    agent = FileAgent(project)
    writers = start_writers(playground, "abc", 10)
    for number, _ in enumerate(writers[0].stdout):
        agent.write(last_commit=str(number))
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert len(ids(project)) == 30


def test_a_killed_writer_loses_nothing_that_it_acknowledged(project, playground):
    (writer,) = start_writers(playground, "a", 10**6)
    acknowledged = [writer.stdout.readline().strip() for _ in range(20)]
    writer.kill()
    assert ids(project) >= {*acknowledged, *writer.stdout.read().split()}


def test_a_kill_between_any_two_steps_leaves_a_store_that_works(project, playground):
    doomed = playground.start(python(DOOMED, project), **PIPES)
    kept, outcomes = {"first"}, set()
    for line in doomed.stdout:
        step, status = map(int, line.split())
        assert read_file(project)["task"] == "Goal"
        assert ids(project) - {f"T{step}"} == kept
        if status != -signal.SIGKILL:
            break
        outcomes.add(f"T{step}" in ids(project))
        kept = ids(project) | {f"after-{step}"}
        Supervisor(project).add_task(f"after-{step}", "Work")
        assert {task["id"] for task in read_file(project)["tasks"]} == kept
        print(file=doomed.stdin, flush=True)
    assert (status, outcomes) == (0, {False, True})
