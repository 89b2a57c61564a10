import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import closing

import psutil
import pytest

from loopdeck.core.processes.marks import Mark, project_key
from loopdeck.core.processes.registry import live_agents
from loopdeck.core.processes.stop import Ended, end_processes, end_stray_gates
from loopdeck.core.project import Project
from support.processes import DETACH, STOP, WRAP, Playground, gone, python, sleeper, stubborn
from support.waiting import wait_for


@pytest.fixture
def playground(project):
    with closing(Playground(project)) as playground:
        yield playground


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def test_nothing_to_end(project):
    assert end_processes(project).summary == "no agent process is known: only the flag is set"


def test_the_summary_hides_nothing():
    ended = Ended(4, ("sudo (pid 7)",), ("vim (pid 8)",))
    assert ended.summary == (
        "ended 4 processes; could not end sudo (pid 7); left running: vim (pid 8)"
    )


def test_ends_stubborn_detached_orphaned_and_suspended_processes(project, playground):
    wrap = playground.wrap(
        f"{stubborn('a')} & ({DETACH} {sleeper('b')} &); env -i {sleeper('c')} & "
        f"{sleeper('d')} & wait"
    )
    processes = [playground.process(name, "sleep") for name in "abcd"]
    processes[3].suspend()
    ended = end_processes(project)
    assert gone(*processes)
    assert ended.summary == "ended 5 processes"
    assert wrap.wait() == 128 + signal.SIGTERM
    assert live_agents(project) == []


def test_a_process_may_clean_up_first(project, playground):
    wrap = playground.wrap(f"trap 'echo > tidied; exit 3' TERM; {sleeper('a')} & wait")
    playground.process("a", "sleep")
    end_processes(project)
    assert wrap.wait() == 3
    assert (project.root / "tidied").exists()


@linux_only
@pytest.mark.parametrize("loss", ["stamp", "wrap", "store"])
def test_ends_an_orphan_without_an_environment(project, playground, loss):
    unstamp = "bash -c 'ulimit -x unlimited; exec \"$@\"' -" if loss == "stamp" else ""
    wrap = playground.wrap(f"(env -i {unstamp} {DETACH} {stubborn('a')} &); exec {sleeper('b')}")
    processes = [playground.process(name, "sleep") for name in "ab"]
    if loss == "wrap":
        wrap.kill()
        wrap.wait()
    elif loss == "store":
        shutil.rmtree(project.store)
    assert end_processes(project).count == 2
    assert gone(*processes)


@pytest.mark.parametrize(
    "forking",
    [
        "for _ in range(600):\n  os.fork() or (time.sleep(20), os._exit(0))\n  time.sleep(0.01)",
        "while time.time() < end:\n  os.fork() and os._exit(0)\n  os.setsid()\n  time.sleep(0.002)",
    ],
    ids=["breeding", "hopping"],
)
def test_ends_processes_that_keep_forking(project, playground, forking):
    code = f"import os, time\nend = time.time() + 20\nprint(flush=True)\n{forking}"
    program = shlex.join([sys.executable, "-c", code])
    wrap = playground.wrap(f"trap '' TERM; {program} & exec sleep 300", stdout=subprocess.PIPE)
    with wrap.stdout as pipe:
        pipe.readline()
        assert end_processes(project).survivors == ()
        wrap.wait()
        os.set_blocking(pipe.fileno(), False)
        assert os.read(pipe.fileno(), 1) == b""  # would raise if any of them still held the pipe


def test_the_agent_may_call_stop_and_pass_the_signal_on(project, playground):
    stop = shlex.join(python(STOP, project))
    wrap = playground.wrap(
        f"{stubborn('a')} & until [ -e go ]; do :; done; {stop} & trap 'kill $!; exit' TERM; wait"
    )
    child = playground.process("a", "sleep")
    (project.root / "go").touch()
    wrap.wait()
    summary = project.root / "summary"
    assert wait_for(lambda: summary.exists() and summary.read_text()) == "ended 2 processes"
    assert gone(child)


def test_wrap_finishes_a_stop_whose_process_the_agent_killed(project, playground):
    stop = shlex.join(python(STOP, project))
    wrap = playground.wrap(
        f"{stubborn('a')} & until [ -e go ]; do :; done; "
        f"{stop} & trap 'kill -9 $!; exit' TERM; wait"
    )
    child = playground.process("a", "sleep")
    (project.root / "go").touch()
    wrap.wait()
    assert gone(child)


def test_a_process_that_may_not_be_signalled_is_reported(project, playground, monkeypatch):
    playground.wrap(f"exec {sleeper('a')}")
    agent = playground.process("a", "sleep")

    def deny(process, number):
        raise psutil.AccessDenied(process.pid)

    with monkeypatch.context() as patch:
        patch.setattr(psutil.Process, "send_signal", deny)
        assert end_processes(project).summary == f"could not end sleep (pid {agent.pid})"


@pytest.mark.parametrize("name", ["vim", "code", "my-editor"])
def test_spares_an_editor(project, playground, name):
    playground.wrap(
        f"EDITOR=my-editor {sleeper('editor', playground.impostor(name))} & wait",
    )
    editor = playground.process("editor", name)
    assert end_processes(project).summary == (
        f"ended 1 process; left running: {name} (pid {editor.pid})"
    )
    assert not gone(editor)


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_spares_tmux_and_its_panes_but_not_an_agent_wrapped_in_one(project, playground):
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        tmux = ["tmux", "-f", "/dev/null", "-S", f"{folder}/socket"]
        inner = shlex.join(python(WRAP, project, *shlex.split(sleeper("inner"))))
        try:
            playground.wrap(
                f"{shlex.join(tmux)} new -d {sleeper('pane')} ';' neww {inner}; "
                f"exec {sleeper('outer')}"
            )
            pane, *agents = (playground.process(n, "sleep") for n in ("pane", "inner", "outer"))
            ended = end_processes(project)
            assert gone(*agents)
            assert not gone(pane)
            assert (ended.count, len(ended.left)) == (2, 1)
        finally:
            subprocess.run([*tmux, "kill-server"], check=False)


def test_spares_a_marked_shell_in_a_terminal_and_what_runs_in_it(project, playground):
    environment = Mark(False, project_key(project), 0).added_to({"PATH": os.environ["PATH"]})
    screen = playground.terminal(["sh", "-i"], env=environment)
    screen.type("sh -c 'echo $$ > job.pid; exec sleep 300'\n")
    job = playground.process("job", "sleep")
    assert end_processes(project).count == 0
    assert screen.child.poll() is None
    assert not gone(job)


@pytest.mark.parametrize("prefix", [[], pytest.param(["env", "-i"], marks=linux_only)], ids=str)
def test_spares_another_projects_agent_below_this_one(project, playground, tmp_path, prefix):
    other = Project.at(tmp_path)
    nested = shlex.join(python(WRAP, other, *prefix, *shlex.split(sleeper("other"))))
    wrap = playground.wrap(f"{nested} & wait")
    agent = playground.process("other", "sleep")
    ended = end_processes(project)
    wrap.wait()
    assert ended.count == 1
    assert ended.left == (f"another project's agent (pid {agent.ppid()})",)
    assert not gone(agent)
    assert end_processes(other).count == 1


def test_spares_the_rest_of_the_job(project, playground):
    wrap = shlex.join(python(WRAP, project, *shlex.split(sleeper("agent"))))
    playground.start(["sh", "-c", f"({sleeper('child')} & exec {wrap}) | {sleeper('pipe')}"])
    agent, child, pipe = (playground.process(n, "sleep") for n in ("agent", "child", "pipe"))
    assert end_processes(project).count == 1
    assert gone(agent)
    assert not gone(child)
    assert not gone(pipe)


def test_spares_the_orphans_of_a_shell_that_became_wrap(project, playground):
    wrap = shlex.join(python(WRAP, project, *shlex.split(sleeper("agent"))))
    playground.start(["sh", "-c", f"({sleeper('job')} &); exec {wrap}"])
    _, job = (playground.process(name, "sleep") for name in ("agent", "job"))
    assert end_processes(project).count == 1
    assert not gone(job)


RUNNER = """
import os, threading
from loopdeck.core.verify.execution import execute
log, cancel = project.root / "log", threading.Event()
result = execute(project, sys.argv[2], environment=os.environ, log=log, timeout=300, cancel=cancel)
sys.exit(result.status)
"""


def test_ends_a_gate_but_not_its_runner(project, playground):
    runner = playground.start(python(RUNNER, project, f"exec {sleeper('gate')}"))
    playground.process("gate", "sleep")
    assert end_processes(project).count == 1
    assert runner.wait() == 128 + signal.SIGTERM


def test_a_killed_runner_takes_its_gate_along_and_strays_are_found_later(project, playground):
    playground.wrap(f"exec {sleeper('agent')}")
    script = f"{DETACH} {sleeper('stray')} & {stubborn('gate')}"
    runner = playground.start(python(RUNNER, project, script))
    agent, stray, gate = (playground.process(n, "sleep") for n in ("agent", "stray", "gate"))
    runner.kill()
    wait_for(lambda: gone(gate))
    assert end_stray_gates(project) == 1
    assert gone(stray)
    assert not gone(agent)
