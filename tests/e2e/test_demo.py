import os
import shutil
import signal
import sys

import psutil
import pytest

from loopdeck.core.processes.registry import Role, live_agents, records
from loopdeck.core.project import Project
from support.processes import gone
from support.tmux import Tmux
from support.waiting import wait_for

pytestmark = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")


@pytest.fixture
def tmux(tmp_path):
    server = Tmux(tmp_path)
    yield server
    server.kill()


def open_demo(tmux, tmp_path, speed):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command = [sys.executable, "-P", "-m", "loopdeck", "demo", "--speed", speed]
    tmux.start(["env", f"TMPDIR={scratch}", *command], tmp_path)
    tmux.wait_text("the agent is scripted")
    tmux.wait_text("● scripted agent")
    (root,) = scratch.iterdir()
    return Project.at(root)


def test_stop_resume_and_an_added_task_on_the_way_to_done(tmux, tmp_path):
    project = open_demo(tmux, tmp_path, 10)
    agent = psutil.Process(live_agents(project)[0].pid)
    tmux.keys("X")
    tmux.wait_text("Emergency stop")
    tmux.keys("Enter")
    wait_for(lambda: gone(agent))
    tmux.wait_no_text("● scripted agent")
    wait_for(lambda: "stopped" in project.journal.read_text())
    tmux.keys("a")
    tmux.wait_text("Add a task")
    tmux.keys("Say hello", "Enter")
    tmux.wait_no_text("Add a task")
    tmux.keys("r")
    tmux.wait_text("7/7 tasks", timeout=90)
    tmux.wait_text("✓ Done", timeout=90)
    assert (project.root / "notes/say-hello.md").exists()


def send(number):
    return lambda tmux: os.kill(int(tmux.ask("pane_pid")), number)


ENDINGS = {
    "quit": lambda tmux: tmux.keys("q"),
    "killed pane": lambda tmux: tmux.run("kill-pane"),
    "SIGHUP": send(signal.SIGHUP),
    "SIGTERM": send(signal.SIGTERM),
    "SIGKILL": send(signal.SIGKILL),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_nothing_is_left_even_with_the_gates_running(tmux, tmp_path, ending):
    project = open_demo(tmux, tmp_path, 0.1)
    tmux.keys("v")
    wait_for(lambda: any("unittest" in gate.name for gate in records(project, Role.GATE)))
    dashboard = psutil.Process(int(tmux.ask("pane_pid")))
    processes = [dashboard, *dashboard.children(recursive=True)]
    ENDINGS[ending](tmux)
    wait_for(lambda: gone(*processes))
    assert not project.root.exists()
