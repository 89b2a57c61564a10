"""A loop that fills itself from the hooks, and the operator's hold on the agent."""

import json
import subprocess
import sys

import psutil
import pytest

from loopdeck.core.live.state import read_live
from loopdeck.core.presence import Presence
from support import proving
from support.commands import EXECUTABLE, FileAgent, call, execute, history, read_file, succeed
from support.hooks import Cli, context, refusal, states
from support.waiting import wait_for

SECRET = "Use the token hunter2"
every_cli = pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])


def tasks(project):
    return [(t["id"], t["description"], t["status"]) for t in proving.status(project)["tasks"]]


def phase(project):
    return proving.status(project)["phase"]


@every_cli
def test_the_first_prompt_starts_a_loop_with_nobody_watching(project, agent):
    Cli(project, agent).prompt("Add\nnumbers")
    wait_for(project.state.exists)
    assert read_file(project)["task"] == "Add numbers"


def test_a_goal_from_a_prompt_stays_private_until_it_is_named(project):
    (cli := Cli(project)).prompt(SECRET)
    assert "hunter2" not in succeed(project, "status", "--line") + succeed(project, "log")
    succeed(project, "phase", "done", "--force", "enough")
    cli.prompt("Next, with hunter3")
    assert proving.status(project)["task"] == "Next, with hunter3"
    [archived] = project.archive.iterdir()
    assert "hunter" not in archived.name + succeed(project, "-C", archived, "status", "--line")
    succeed(project, "name", "Public work")
    assert "Public work" in succeed(project, "status", "--line")


def test_todos_become_tasks_and_dropped_ones_are_retired(project):
    (cli := Cli(project)).prompt()
    cli.todos(read="in_progress", write="pending", polish="pending")
    succeed(project, "task", "add", "mine", "The operator's")
    succeed(project, "task", "done", "T2")
    cli.todos(read="completed", write="pending", ship="pending")
    assert tasks(project) == [
        ("T1", "read", "done"),
        ("T2", "write", "done"),
        ("mine", "The operator's", "pending"),
        ("T5", "ship", "pending"),
    ]


def test_todos_that_come_one_by_one(project):
    (cli := Cli(project)).prompt()
    for id in "12":
        cli.send(
            "after_task_create",
            tool_input={"subject": f"Do {id}"},
            tool_response={"task": {"id": id}},
        )
    cli.send("after_task_start", tool_input={"taskId": "2", "status": "in_progress"})
    cli.send("after_task_delete", tool_input={"taskId": "1", "status": "deleted"})
    assert tasks(project) == [("T2", "Do 2", "running")]


def test_phases_follow_the_work_and_spend_no_iterations(project):
    (cli := Cli(project)).prompt()
    seen = [phase(project)]
    for step in (
        lambda: cli.todos(write="pending"),
        lambda: cli.edit("a.py"),
        *[lambda: cli.shell("pytest", ok=False), lambda: cli.edit("a.py")] * 2,
    ):
        step()
        seen.append(phase(project))
    assert seen == ["design", "plan", "implement", "verify", "fix", "verify", "fix"]
    assert proving.status(project)["iteration"] == 1


@pytest.mark.parametrize("by", ["command", "file"])
def test_an_agent_that_sets_phases_is_not_second_guessed(project, by):
    (cli := Cli(project)).prompt()
    if by == "command":
        execute(project.root, "wrap", "--", EXECUTABLE, "phase", "plan")
    else:
        succeed(project, "status")
        FileAgent(project).write(phase="plan")
    cli.edit("a.py")
    assert phase(project) == "plan"


def test_two_agents_are_told_apart_and_their_undeclared_collision_shows(project):
    first, second = Cli(project), Cli(project, session="two")
    for cli, todo in ((first, "left"), (second, "right")):
        cli.prompt()
        cli.todos(**{todo: "in_progress"})
        cli.edit("shared.py")
    assert "T1, T2 on shared.py" in succeed(project, "status")
    assert {("claude", "edit shared.py"), ("claude2", "edit shared.py")} <= {*history(project)}
    first.todos(left="completed")
    assert "shared.py" not in succeed(project, "status")


def test_what_the_agent_is_doing(project):
    cli, seen = Cli(project), []
    for name in (
        *("session_start", "user_prompt", "before_shell", "permission_request"),
        *("after_shell_ok", "turn_end", "session_end"),
    ):
        cli.send(name)
        seen.append(read_live(project.store).sessions[0][1].state)
    assert seen == ["waiting", "working", "running", "permission", "working", "waiting", "gone"]
    assert Presence("claude", "working", 0, at=60).describe(360) == "silent for 5m"


@every_cli
def test_what_the_operator_says_and_does_is_delivered_once(project, agent):
    (cli := Cli(project, agent)).prompt()
    assert "Queued" in succeed(project, "say", "use", "floats")
    succeed(project, "task", "add", "T9", "Round them")
    assert proving.status(project)["supervisor"]["queued"] == ["use floats"]
    heard = context(cli.send("before_shell")) + context(cli.send("after_shell_ok"))
    assert (heard.count("says: use floats"), heard.count("added T9 Round them")) == (1, 1)
    assert proving.status(project)["supervisor"]["queued"] == []
    succeed(project, "say", "one more thing")
    assert "one more thing" in cli.end_turn()
    assert cli.end_turn() is None


def test_a_subagent_does_not_swallow_a_message(project):
    (cli := Cli(project)).prompt()
    succeed(project, "say", "use floats")
    assert not context(cli.send("before_write_subagent"))
    assert "use floats" in context(cli.send("before_shell"))


@pytest.mark.parametrize("ending", ["resume", "stop"])
def test_a_pause_holds_the_next_tool(project, ending):
    (cli := Cli(project)).prompt()
    succeed(project, "pause")
    assert "PAUSING" in succeed(project, "status", "--line")
    hook = cli.begin(cli.payload("before_shell"))
    wait_for(lambda: "PAUSED" in succeed(project, "status", "--line"))
    assert hook.poll() is None
    succeed(project, ending)
    assert bool(refusal(cli.finish(hook))) == (ending == "stop")


@every_cli
def test_a_prompt_during_a_stop_is_refused(project, agent):
    (cli := Cli(project, agent)).prompt()
    assert "its tools are denied" in succeed(project, "stop")
    answer = cli.prompt()
    assert answer["continue"] is False
    assert "loopdeck resume" in answer["stopReason"]


STAND_IN = """
import subprocess, sys, time
subprocess.run(f"{sys.argv[1]}-hook {sys.argv[2]} || true", shell=True, stdout=subprocess.DEVNULL)
subprocess.run("sleep 300 >/dev/null & echo $!", shell=True, env={"PATH": "/bin:/usr/bin"})
time.sleep(300)
"""


@pytest.mark.parametrize(("agent", "role"), [("claude", "-p"), ("codex", "app-server")])
def test_a_stop_reaches_an_agent_known_by_its_hooks_but_no_shared_daemon(project, agent, role):
    cli = Cli(project, agent)
    process = psutil.Popen(
        [agent, "-c", STAND_IN, EXECUTABLE, agent, role],
        executable=sys.executable,
        cwd=project.root,
        env=cli.environment | {"PYTHONHOME": sys.base_prefix},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
    with process.stdin:
        process.stdin.write(cli.payload("user_prompt").encode())
    with process.stdout:
        orphan = psutil.Process(int(process.stdout.readline()))
    try:
        assert states(project) == {agent: "working"}
        said = succeed(project, "stop")
        if agent == "codex":
            assert "shared daemon, which was not signalled" in said
            assert process.poll() is None
        else:
            assert process.wait(5) != 0
            assert states(project) == {agent: "gone"}
            assert sys.platform != "linux" or "ended 1 process" not in said
    finally:
        for leftover in (process, orphan):
            if leftover.is_running():
                leftover.kill()
        process.wait()


def test_the_agent_cannot_replace_the_loop_or_remove_the_operators_task(project):
    (cli := Cli(project, "codex")).prompt()
    succeed(project, "task", "add", "T1", "The operator's")
    sandboxed = cli.environment | {"CODEX_THREAD_ID": cli.session}
    for command in (["init", "Mine"], ["task", "remove", "T1"], ["resume"], ["name", "x"]):
        assert "nly the operator" in execute(project.root, *command, env=sandboxed).err


def test_reports_wait_out_a_broken_state_file(project):
    (cli := Cli(project)).prompt()
    succeed(project, "status")
    good = project.state.read_text()
    project.state.write_text("{")
    cli.todos(write="pending")
    assert call(project, "status").status == 2
    project.state.write_text(good)
    assert tasks(project) == [("T1", "write", "pending")]


def test_doctor_tells_installed_from_seen_working(project):
    def verdict():
        remarks = json.loads(call(project, "doctor", "--json").out)
        return next(remark["text"] for remark in remarks if remark["subject"] == "claude")

    succeed(project, "install", "claude")
    assert verdict() == "installed, but not seen working"
    Cli(project).send("session_start")
    assert verdict() == "installed, and seen working"
