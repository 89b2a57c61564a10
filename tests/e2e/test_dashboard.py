"""The real program, in real tmux, beside an agent that knows only the state file."""

import json
import shlex
import subprocess
import sys

import psutil
import pytest

from loopdeck.core.processes.registry import is_alive
from support import scenes
from support.waiting import wait_for

LOOPDECK = [sys.executable, "-P", "-m", "loopdeck"]

# It rewrites the file in place from its own memory, once for each line that it is given.
AGENT = """
import json, os, signal, subprocess, sys
signal.signal(signal.SIGTERM, signal.SIG_IGN)
child = subprocess.Popen(["sleep", "600"], start_new_session=True)
print(os.getpid(), child.pid, flush=True)
state = {"task": "Ship the importer", "phase": "plan", "tasks": []}
for line in sys.stdin:
    state["tasks"].append({"id": f"T{len(state['tasks']) + 1}", "description": line.strip()})
    with open(".loopdeck/loop.json", "w") as file:
        json.dump(state, file, indent=2)
"""


@pytest.fixture
def agent(project):
    command = [*LOOPDECK, "wrap", "--", sys.executable, "-c", AGENT]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=project.root, text=True, bufsize=1, **pipes) as wrapper:
        wrapper.processes = [psutil.Process(int(pid)) for pid in wrapper.stdout.readline().split()]
        yield wrapper
        for process in filter(is_alive, wrapper.processes):
            process.kill()


def test_supervising_an_outside_agent(project, tmux, agent):
    project.settings.write_text('[gates]\ntests = "echo 12 checks held"')
    tmux.start(f"{shlex.join(LOOPDECK)}; echo exit status $?; sleep 600", project.root)
    tmux.wait_text("Waiting for a loop")
    agent.stdin.write("Parse the header\n")
    tmux.wait_text("○ T1 Parse the header")

    # Typed at once, so that the letters arrive before the form is open.
    tmux.keys("a", "Quote unnamed columns", "Tab", "Tab", "in.py", "Enter", "n")
    tmux.wait_text("▶ Implement")
    agent.stdin.write("Parse the rows\n")
    tmux.wait_text("Parse the rows")
    tmux.wait_text("○ T2-2 Quote unnamed columns")
    assert "▶ Implement" in tmux.text()

    tmux.keys("v")
    tmux.wait_text("✓ verified")
    tmux.keys("C-x", "wrong file", "Enter")
    tmux.wait_text("ended 2 processes")
    tmux.wait_text("STOPPED  wrong file")
    assert not any(map(is_alive, agent.processes))
    state = json.loads(project.state.read_text())
    assert (state["emergency_stopped"], state["tasks"][2]["touches_files"]) == (True, ["in.py"])

    tmux.keys("q")
    tmux.wait_text("exit status 0")
    assert tmux.ask("alternate_on") == "0"


def test_keys_typed_ahead_act_on_what_the_keys_before_them_did(project, tmux):
    tmux.start(LOOPDECK, project.root)
    tmux.wait_text("Waiting for a loop")
    tmux.keys("n", "Goal", "Enter", "a", "One", "Enter", "n", "a", "Two", "Enter", "n")
    tmux.wait_text("▶ Implement")
    assert "○ T2 Two" in tmux.text()


@pytest.mark.parametrize("ending", ["kill-pane", "q", "SIGTERM", "SIGKILL"])
def test_gates_end_with_the_dashboard_that_started_them(project, tmux, ending):
    scenes.fresh(project)
    project.settings.write_text('[gates]\ntests = "echo gate is up && sleep 600"')
    tmux.start(LOOPDECK, project.root)
    tmux.wait_text("Design")
    tmux.keys("v")
    tmux.wait_text("│ gate is up")
    dashboard = psutil.Process(int(tmux.ask("pane_pid")))
    processes = [dashboard, *dashboard.children(recursive=True)]
    assert "sleep" in " ".join(word for process in processes for word in process.cmdline())
    {
        "kill-pane": lambda: tmux.run("kill-pane"),
        "q": lambda: tmux.keys("q"),
        "SIGTERM": dashboard.terminate,
        "SIGKILL": dashboard.kill,
    }[ending]()
    wait_for(lambda: not any(map(is_alive, processes)))


def test_control_sequences_never_reach_the_terminal(project, tmux):
    scenes.hostile_text(project)
    project.settings.write_text("[gates]\ntests = 'cat ../noise'")
    (project.root.parent / "noise").write_bytes(b"\x1b]52;c;aGk=\x07\x1b]2;owned\x07\xff noise\n")
    tmux.start("sh", project.root)
    tmux.run("set", "-s", "set-clipboard", "on")
    tmux.keys(shlex.join(LOOPDECK), "Enter")
    tmux.wait_text("list[int]")
    tmux.keys("v")
    tmux.wait_text("\ufffd noise")
    assert tmux.run("list-buffers") == ""
    assert tmux.ask("pane_title") != "owned"


def test_the_editor_gets_the_terminal_and_gives_it_back(project, tmux):
    scenes.revalidating(project)
    editor = """sh -c 'echo "editing $1"; read line' sh"""
    tmux.start(["env", f"EDITOR={editor}", *LOOPDECK], project.root)
    tmux.wait_text("Issues")
    tmux.keys("3", "e")
    tmux.wait_text("editing +3")
    tmux.keys("Enter")
    tmux.wait_text("Bucket is shared")
