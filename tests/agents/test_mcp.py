"""`loopdeck mcp`, through the SDK's client and a real server on stdio."""

import json
import signal
import subprocess
from contextlib import contextmanager

import psutil
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from support.commands import EXECUTABLE, history, read_file, shown, succeed, write_file
from support.hooks import Cli
from support.processes import gone
from support.waiting import wait_for

SLOW = "echo $$ > .loopdeck/gate.pid; trap '' TERM; exec sleep 600"


class Agent:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def begin(self, tool, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def answer(self, tool, arguments, is_error):
        result = self.begin(tool, **arguments).result(60)
        assert result.is_error == is_error, result.content
        return result.content[0].text

    def __call__(self, tool, **arguments):
        return self.answer(tool, arguments, False)

    def refused(self, tool, **arguments):
        return self.answer(tool, arguments, True)


@contextmanager
def connected(directory):
    client = Client(StdioServerParameters(command=EXECUTABLE, args=["mcp"], cwd=directory))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)


@pytest.fixture
def agent(project):
    with connected(project.root) as agent:
        yield agent


def set_gate(project, command):
    (project.root / "gate.sh").write_text(command)
    project.settings.write_text('[gates]\nlint = "sh gate.sh"\n')


def running_gate(project):
    path = project.store / "gate.pid"
    return psutil.Process(int(wait_for(lambda: path.exists() and path.read_text())))


def test_from_a_goal_to_done(project, agent):
    set_gate(project, "true")
    agent.refused("status")
    agent("start_loop", goal="Add a limiter")
    agent("add_task", id="T1", description="Bucket", touches=["a.py"])
    agent("add_task", id="T2", description="Wire", depends_on=["T1"])
    assert agent("next_tasks") == "T1 (pending) Bucket; touches a.py"
    agent("edit_task", id="T2", description="Wire it", depends_on=[])
    agent("start_task", id="T1")
    agent("fail_task", id="T2")
    assert agent("list_tasks").endswith("\nT2 (failed) Wire it")
    agent("add_issue", description="Off by one", severity="critical", location="a.py:3")
    assert agent("list_issues", filter="is:open") == "#1 (critical, untriaged) a.py:3 Off by one"
    status = agent("status")
    assert "T1 (running) Bucket" in status
    assert "#1 is not triaged" in status
    assert "Plan" in agent("advance")

    agent("remove_task", id="T2")
    agent("finish_task", id="T1", commit="abc1234")
    agent("judge_issue", number=1, verdict="confirmed", reason="seen")
    agent("mark_fixed", number=1)
    assert "the gates have not been run" in agent.refused("set_phase", phase="done", force="now")
    assert "proof: verified" not in agent("verify", gate="lint")
    assert "proof: verified" in agent("verify")
    agent("set_phase", phase="done")
    assert shown(project).phase == "done"
    assert {who for who, _ in history(project)} == {"agent", "gates"}


def test_the_operators_powers_are_not_on_offer(agent):
    tools = agent.portal.call(agent.client.list_tools).tools
    assert all(tool.description for tool in tools)
    offered = json.dumps([(tool.name, tool.input_schema) for tool in tools])
    for word in ("force", "accept", "resume", "max_iterations", "$ref"):
        assert word not in offered


def test_refusals_are_errors_in_our_words(project, agent):
    succeed(project, "init", "Goal")
    succeed(project, "task", "add", "T1", "Mine")
    assert agent.refused("start_task", id="t1") == "There is no task t1. Did you mean 'T1'?"
    assert "Did you mean 'plan'" in agent.refused("set_phase", phase="plann")
    assert "Did you mean 'tests'" in agent.refused("verify", gate="test")
    assert "Nothing to change" in agent.refused("edit_task", id="T1")
    assert "There are no gates" in agent.refused("verify")
    succeed(project, "stop", "enough")
    assert "stopped: " in agent("status")
    agent.refused("next_tasks")


def test_what_is_the_operators_stays(project, agent):
    succeed(project, "init", "Goal")
    succeed(project, "task", "add", "T1", "Mine")
    assert "operator" in agent.refused("remove_task", id="T1")
    agent.refused("start_loop", goal="Another")
    assert shown(project).get_task("T1")


def test_replies_stay_short_on_a_huge_loop(project):
    succeed(project, "init", "Goal")
    tasks = [
        {"id": f"T{n}", "description": "x" * 500, "status": ("pending", "running")[n % 2]}
        for n in range(10_000)
    ]
    issues = [{"description": "y" * 500, "severity": "minor"} for _ in range(1000)]
    write_file(project, read_file(project) | {"tasks": tasks, "issues": issues})
    (project.root / "below").mkdir()
    with connected(project.root / "below") as agent:
        assert "0/10,000 done" in (status := agent("status"))
        assert len(status) < 5000
        assert agent("next_tasks").endswith("and 4,970 more, from offset 30")
        assert agent("list_tasks", offset=9999).startswith("T9999 ")
        assert len(agent("list_issues")) < 13_000


def test_the_status_tells_of_a_pause_and_counts_the_edits(project, agent):
    set_gate(project, "true")
    (cli := Cli(project)).prompt()
    cli.edit_many(2)
    assert "\npaused" not in agent("status")
    succeed(project, "pause")
    assert "\npaused" in (status := agent("status"))
    assert "edits: 2/6 since the last check" in status


def test_a_red_run_gives_places_and_the_end_of_the_log(project, agent):
    succeed(project, "init", "Goal")
    (project.root / "a.c").write_text("\n" * 50)
    errors = 'for n in $(seq 40); do echo "a.c:$n:1: error: bad $n"; done'
    set_gate(project, f"seq 50000; {errors}; printf '\\033[31mlast \\377'; exit 1")
    report = agent("verify")
    assert "red: lint failed" in report
    assert "\na.c:1 bad 1\n" in report
    assert "and 25 more" in report
    assert report.endswith("| last \ufffd")
    assert len(report) < 3000


def test_a_cancelled_call_ends_its_gates_and_the_server_goes_on(project, agent):
    succeed(project, "init", "Goal")
    set_gate(project, SLOW)
    call = agent.begin("verify")
    gate = running_gate(project)
    assert "goal: Goal" in agent("status")
    set_gate(project, "true")
    call.cancel()
    assert "run 2: green" in agent("verify")
    assert gone(gate)


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGINT])
def test_the_servers_end_leaves_no_gate_and_only_protocol_on_stdout(project, ending):
    succeed(project, "init", "Goal")
    set_gate(project, f"echo noise; {SLOW}")
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([EXECUTABLE, "mcp"], cwd=project.root, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "loopdeck"
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params={"name": "verify"})
        gate = running_gate(project)
        if ending:
            server.send_signal(ending)
        else:
            server.stdin.close()
        assert server.wait(20) == (128 + ending if ending else 0)
        assert all(json.loads(line)["jsonrpc"] for line in server.stdout)
    assert gone(gate)
    assert history(project)[-1][1].startswith("run 1 cancelled")
