"""Every writer of a store, the faults that it may meet, and what must hold afterwards.

`tests/faults/` tries a few of each, and `benchmarks/faults.py` hundreds.
"""

import json
import os
import subprocess
from collections.abc import Callable
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil

from loopdeck.agents.install import installed
from loopdeck.core.live.state import Changing, read_live
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.verify.runs import load_runs
from support.commands import EXECUTABLE, call, shown, succeed
from support.driving import FIX, Site
from support.hooks import Cli
from support.processes import python
from support.screens import Screen
from support.waiting import wait_for

WRITERS = ("command", "say", "hook", "following", "verify", "import", "install", "mcp")
WRITERS += ("dashboard", "run")
_FOLLOW = "import runpy; runpy.run_module('loopdeck.core.following', run_name='__main__')"
_GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "faults", "version": "1"},
}


@cache
def without_privileges():
    """What to put before a command so that permissions bind it. None if that cannot be arranged."""
    if os.geteuid():
        return ()
    prefix = ("unshare", "--user", "--map-user=1000", "--map-group=1000")
    with suppress(OSError):
        if not subprocess.run([*prefix, "true"], capture_output=True).returncode:
            return prefix
    return None


@contextmanager
def read_only(folder):
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


class Attempt(NamedTuple):
    acknowledged: bool
    said: str
    is_kept: Callable[[], bool]


class Scene(Site):
    """A project with a loop. `faults` are those of `afflicted/sitecustomize.py`."""

    def __init__(self, project):
        super().__init__(project)
        self.hooks, self.prefix, self.faults = Cli(project), (), {}
        self.hooks.environment["NOTES"] = str(self.notes)  # see `leftovers`
        self._names = (f"W{number}" for number in count())
        self.agent(T1=FIX)
        self.plan(["T1", "Answer"])

    @property
    def afflicted(self):
        faults = {f"FAULT_{name}": str(value) for name, value in self.faults.items()}
        return (
            self.environment | faults | {"PYTHONPATH": str(Path(__file__).with_name("afflicted"))}
        )

    def spawn(self, *command):
        process = subprocess.Popen(
            [*self.prefix, *map(str, command)],
            cwd=self.root,
            env=self.afflicted,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        self.started.append(process)
        return process

    def execute(self, *command, given=""):
        """The status, and all that it printed, which is no traceback."""
        said = (process := self.spawn(*command)).communicate(given, timeout=90)[0]
        self.started.remove(process)
        assert "Traceback" not in said, said
        return process.returncode, said

    def loopdeck(self, *arguments):
        return self.execute(EXECUTABLE, *arguments)

    def hook(self, name, **fields):
        payload = self.hooks.payload(name, **fields)
        return self.execute(f"{EXECUTABLE}-hook", "claude", given=payload)

    def dashboard(self, *arguments, **options):
        options |= {"prefix": self.prefix, "environment": self.afflicted}
        return Screen(self.root, *arguments, **options)

    def leftovers(self):
        """The processes that came from this scene, however they were started."""
        return [
            process
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get("NOTES") == str(self.notes)
        ]

    def wait_until_deserted(self):
        wait_for(lambda: not self.leftovers(), explain=lambda: [p.info for p in self.leftovers()])

    def close(self):
        for process in self.leftovers():
            with suppress(psutil.Error):
                process.kill()
        super().close()

    def doom(self, touch, delay=0):
        self.faults = {"KILL": f"{touch} {delay} {self.notes / 'touches'}"}

    def touches(self):
        """How often the last doomed writer touched the project."""
        return (self.notes / "touches").stat().st_size

    def attempt(self, writer):
        attempt = getattr(self, f"_by_{writer}")(next(self._names))
        self.wait_until_deserted()
        return attempt

    def check(self, attempt):
        """With the fault over: what was acknowledged is there, and the store takes a change."""
        Supervisor(self.project).catch_up()
        assert attempt.is_kept() or not attempt.acknowledged, attempt.said
        succeed(self.project, "task", "add", name := next(self._names), "Afterwards")
        succeed(self.project, "task", "remove", name)
        assert json.loads(self.project.state.read_bytes())["id"] == self.loop.id

    def _has(self, name):
        return lambda: any(task.description == name for task in shown(self.project).tasks)

    def _command(self, is_kept, *arguments):
        status, said = self.loopdeck(*arguments)
        return Attempt(status == 0, said, is_kept)

    def _by_command(self, name):
        return self._command(self._has(name), "task", "add", name, name)

    def _by_say(self, name):
        def is_kept():
            return name in json.dumps(self.hooks.send("after_write"))

        return self._command(is_kept, "say", name)

    def _by_hook(self, name):
        todos = [{"content": name, "status": "completed"}]
        status, said = self.hook("after_todos", tool_input={"todos": todos})
        assert status <= 0, said  # anything else would hold the agent up
        return Attempt(status == 0 and "failed" not in said, said, self._has(name))

    def _by_following(self, name):
        noted = False
        with suppress(OSError):
            with Changing(self.project.store) as live:
                todos = [(name, name, "done")]
                live.report("todos", "claude", session="one", todos=todos, whole=False, present=[])
            noted = bool(read_live(self.project.store).inbox)
        return Attempt(noted, self.execute(*python(_FOLLOW, self.project))[1], self._has(name))

    def _by_verify(self, _):
        before = load_runs(self.project)
        status, said = self.loopdeck("verify", "--json")

        def is_kept():
            runs = load_runs(self.project)
            return runs != before and runs[-1].state == "finished"

        return Attempt(status >= 0 and said.rstrip().endswith("}"), said, is_kept)

    def _by_import(self, name):
        (plan := self.notes / f"{name}.md").write_text(f"# {name}\n\n- [x] {name}\n")
        return self._command(self._has(name), "import", plan)

    def _by_install(self, _):
        was = bool(installed(self.project))
        verb = "uninstall" if was else "install"
        return self._command(lambda: bool(installed(self.project)) != was, verb, "claude")

    def _by_mcp(self, name):
        tool = {"name": "add_task", "arguments": {"id": name, "description": name}}
        server, said = self.spawn(EXECUTABLE, "mcp"), ""
        with suppress(BrokenPipeError):
            for message in (
                {"id": 1, "method": "initialize", "params": _GREETING},
                {"method": "notifications/initialized"},
                {"id": 2, "method": "tools/call", "params": tool},
            ):
                os.write(
                    server.stdin.fileno(), f"{json.dumps(message | {'jsonrpc': '2.0'})}\n".encode()
                )
                said += server.stdout.readline() if "id" in message else ""
        said += server.communicate(timeout=30)[0]
        self.started.remove(server)
        assert "Traceback" not in said, said
        return Attempt(f"added {name}" in said, said, self._has(name))

    def _by_dashboard(self, name):
        with self.dashboard() as screen:
            for cue, keys in (("Answer", "a"), ("Depends on", f"{name}\r")):
                if screen.shows(cue):
                    screen.press(keys)
            # The toast of a success, or of a refusal that names the file.
            screen.shows((toast := "Added T", ".loopdeck/"))
            acknowledged = screen.shows(toast, timeout=0)
            problems = screen.quit()
            assert not problems or screen.process.returncode == -9, problems
        return Attempt(acknowledged, "", self._has(name))

    def _by_run(self, _):
        status, said = self.execute(*self.command("--headless"))

        def is_kept():
            return self.status()["supervisor"]["proof"] == "verified"

        return Attempt(status == 0, said, is_kept)

    def try_every_command(self):
        """None may raise, whatever the store holds."""
        for line in (
            *("status", "status --json", "log", "doctor", "report", "turns", "archive"),
            *("task add X Work", "issue add Odd", "say Hello", "pause", "resume", "accept"),
        ):
            result = call(self.project, *line.split())
            assert result.status == 0 or result.err or result.out, line
