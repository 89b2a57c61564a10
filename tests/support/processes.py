"""Real processes for the tests of stops, gates and `wrap`."""

import os
import select
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress

import psutil

from loopdeck.core.processes.registry import is_alive, live_agents
from support.waiting import wait_for

_PRELUDE = """
import sys
from pathlib import Path
from loopdeck.core.project import Project
project = Project.at(Path(sys.argv[1]))
"""
WRAP = "from loopdeck.agents.wrap import wrap; sys.exit(wrap(project, sys.argv[2:]))"
STOP = """
from loopdeck.core.processes.stop import end_processes
project.stop_flag.touch()
(project.root / "summary").write_text(end_processes(project).summary)
"""
# `setsid` is not a program on macOS.
DETACH = shlex.join(
    [sys.executable, "-Sc", "import os,sys; os.setsid(); os.execvp(sys.argv[1], sys.argv[1:])"]
)
TAKE_TERMINAL = "import os,sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"


def python(code, project, *arguments):
    """A command that runs `code` with `project` defined."""
    return [sys.executable, "-c", _PRELUDE + code, str(project.root), *arguments]


def sleeper(name, program="sleep", first=""):
    """Shell words for a process that writes its pid to `name.pid` and stays."""
    return shlex.join(["/bin/sh", "-c", f"{first}\necho $$ > {name}.pid; exec {program} 300"])


def stubborn(name):
    return sleeper(name, first="trap '' TERM")


class Playground:
    """Starts processes in a project, and kills those that it started or was told of."""

    def __init__(self, project):
        self.project = project
        self._children = []
        self._known = []
        self._terminals = []

    def start(self, command, **options):
        options = {"stdin": subprocess.DEVNULL, "start_new_session": True, **options}
        child = subprocess.Popen(command, cwd=self.project.root, **options)
        self._children.append(child)
        self._known.append(psutil.Process(child.pid))
        return child

    def wrap(self, script, **options):
        child = self.start(python(WRAP, self.project, "/bin/sh", "-c", script), **options)
        wait_for(lambda: live_agents(self.project) or child.poll() is not None)
        return child

    def terminal(self, command, **options):
        master, slave = os.openpty()
        self._terminals += [master, slave]
        launcher = [sys.executable, "-Sc", TAKE_TERMINAL, *command]
        child = self.start(launcher, stdin=slave, start_new_session=False, **options)
        return Screen(child, master, slave)

    def process(self, name, running=None):
        """The process that wrote `name.pid`, once it is `running` that program."""
        path = self.project.root / f"{name}.pid"
        process = psutil.Process(int(wait_for(lambda: path.exists() and path.read_text())))
        self._known.append(process)
        wait_for(lambda: running in (None, process.name()))
        return process

    def impostor(self, name):
        """`sleep` under another name."""
        return shutil.copy(shutil.which("sleep"), self.project.root / name)

    def close(self):
        for process in list(self._known):
            with suppress(psutil.Error):
                self._known += process.children(recursive=True)
        for process in self._known:
            with suppress(psutil.Error):
                process.kill()
        for descriptor in self._terminals:
            os.close(descriptor)
        for child in self._children:
            child.wait()


class Screen:
    def __init__(self, child, master, slave):
        self.child, self.master, self.slave = child, master, slave
        self.output = ""

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, text):
        """Wait for `text`, and forget all up to its end."""

        def shown():
            while select.select([self.master], [], [], 0)[0]:
                self.output += os.read(self.master, 65536).decode(errors="replace")
            return text in self.output

        wait_for(shown, explain=lambda: repr(self.output))
        self.output = self.output.partition(text)[2]


def gone(*processes):
    return not any(map(is_alive, processes))
