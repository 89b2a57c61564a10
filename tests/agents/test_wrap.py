import os
import shlex
import signal
import subprocess
import sys
import termios
from contextlib import closing

import psutil
import pytest

from loopdeck.core.processes.registry import live_agents
from loopdeck.core.processes.stop import end_processes
from support.processes import WRAP, Playground, gone, python, sleeper
from support.waiting import wait_for


@pytest.fixture
def playground(project):
    with closing(Playground(project)) as playground:
        yield playground


@pytest.fixture
def shell(project, playground):
    """An interactive shell in which `agent` is wrapped, with job control as a user has it."""

    def run(agent):
        (project.root / "run").write_text(f"exec {shlex.join(python(WRAP, project, *agent))}")
        environment = {"PATH": os.environ["PATH"], "PS1": "prompt> ", "TERM": "dumb"}
        screen = playground.terminal(["sh", "-i"], env=environment)
        screen.expect("prompt> ")
        screen.type("sh run\n")
        return screen

    return run


def run(project, *command, code=WRAP, **options):
    return subprocess.run(
        python(code, project, *command),
        capture_output=True,
        text=True,
        start_new_session=True,
        timeout=60,
        **options,
    )


def test_streams_and_status_pass_through(project):
    result = run(project, "sh", "-c", "cat; echo err >&2; exit 7", input="in")
    assert (result.stdout, result.stderr, result.returncode) == ("in", "err\n", 7)
    assert list(project.processes.iterdir()) == []


def test_the_agent_is_marked(project):
    code = "from loopdeck.core.processes.registry import *; print(inside_agent(project))"
    assert run(project, *python(code, project)).stdout == "True\n"


@pytest.mark.parametrize("command", [[], [""], ["no-such-agent"], ["/dev/null"], ["/"]], ids=str)
def test_a_command_that_cannot_run_is_bad_input(project, command):
    assert "errors.BadInput" in run(project, *command).stderr


def test_refuses_while_stopped(project):
    project.store.mkdir()
    project.stop_flag.touch()
    result = run(project, "echo", "ran")
    assert "Refused" in result.stderr
    assert "loopdeck resume" in result.stderr
    assert result.stdout == ""


def test_a_stop_just_before_the_agent_starts_is_not_missed(project):
    code = """
def stop_first(event, _):
    if event == "subprocess.Popen":
        project.store.mkdir(exist_ok=True)
        project.stop_flag.touch()
sys.addaudithook(stop_first)
"""
    assert "Refused" in run(project, "sleep", "300", code=code + WRAP).stderr


def test_on_start_sees_the_agent_and_its_failure_ends_it(project):
    code = """
from loopdeck.agents.wrap import wrap
from loopdeck.core.processes.registry import live_agents
wrap(project, ["sleep", "300"], on_start=lambda: sys.exit(live_agents(project)[0].name))
"""
    assert run(project, code=code).stderr == "sleep\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_forwards_signals(playground, number):
    wrap = playground.wrap("exec sleep 300")
    wrap.send_signal(number)
    assert wrap.wait() == 128 + number


LISTENER = """
import os, signal, sys
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"interrupted"))
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"%d wide" % os.get_terminal_size()[0]))
print("ready")
for line in sys.stdin:
    if line == "suspend\\n":
        os.kill(os.getpid(), signal.SIGSTOP)
    print("got", line)
"""


def test_interrupts_and_resizes_reach_the_agent(shell):
    screen = shell([sys.executable, "-c", LISTENER])
    screen.expect("ready")
    screen.type("\x03")
    screen.expect("interrupted")
    termios.tcsetwinsize(screen.master, (30, 123))
    screen.expect("123 wide")
    screen.type("more\n")
    screen.expect("got more")


@pytest.mark.parametrize("keys", ["\x1a", "suspend\n"], ids=["ctrl+z", "by itself"])
def test_suspends_and_resumes(project, shell, keys):
    screen = shell([sys.executable, "-c", LISTENER])
    screen.expect("ready")
    agent = psutil.Process(wait_for(lambda: live_agents(project))[0].pid)
    screen.type(keys)
    screen.expect("prompt> ")
    screen.type("fg\n")
    wait_for(lambda: agent.status() != psutil.STATUS_STOPPED)
    screen.type("more\n")
    screen.expect("got more")


def test_restores_the_terminal_after_a_stop(project, playground):
    script = f"stty raw -echo; printf '\\033[?1049h\\033[?25l'; exec {sleeper('agent')}"
    wrap = shlex.join(python(WRAP, project, "sh", "-c", script))
    screen = playground.terminal(["sh", "-c", f"{wrap}; echo status $?; exec sleep 300"])
    playground.process("agent", "sleep")
    assert not termios.tcgetattr(screen.slave)[3] & termios.ECHO
    wait_for(lambda: (project.root / "agent.pid").exists() and live_agents(project))
    end_processes(project)
    for text in ("\x1b[?1049l", "\x1b[?1000l", "\x1b[?25h", "status 143"):
        screen.expect(text)
    assert termios.tcgetattr(screen.slave)[3] & termios.ECHO


def test_an_open_editor_keeps_the_terminal_after_a_stop(project, playground, shell):
    editor = project.root / "edit"
    editor.write_text("echo $$ > editor.pid; read text; echo saved $text")
    screen = shell(["env", f"EDITOR={editor}", "sh", "-c", f"sh {editor} file; exit"])
    process = playground.process("editor")
    assert end_processes(project).count == 1
    wait_for(lambda: not list(project.processes.glob("agent-*")))
    screen.type("work\n")
    screen.expect("saved work")
    screen.expect("prompt> ")
    assert gone(process)
