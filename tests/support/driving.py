"""A small repository, and shell scripts that play its agent under `loopdeck run`."""

import json
import os
import subprocess
from pathlib import Path

import psutil

from loopdeck.core.drive.state import read_drive
from loopdeck.core.processes.marks import AGENT_VARIABLE
from support import git
from support.commands import EXECUTABLE, Result, shown, succeed
from support.waiting import wait_for

FIX = "echo 42 > answer.txt"
HANG = 'touch "$NOTES/hanging"; sleep 600'


class Site:
    """Its gate passes once `answer.txt` holds 42."""

    def __init__(self, project, settings=""):
        self.project, self.root = project, project.root
        self.notes = project.root.parent / "notes"
        self.notes.mkdir()
        self.script = self.notes / "agent.sh"
        self.environment = os.environ | {
            "PATH": f"{Path(EXECUTABLE).parent}{os.pathsep}{os.environ['PATH']}",
            "NOTES": str(self.notes),
            "GIT_CONFIG_GLOBAL": os.devnull,
        }
        self.started = []
        git.git(self.root, "init", "-qb", "main")
        check = "grep -qs 42 answer.txt || { echo 'the answer is not 42'; exit 1; }\n"
        git.write(self.root, {"check.sh": check, "answer.txt": "0\n"})
        self.configure(settings)

    def configure(self, settings, gate="sh check.sh"):
        self.project.settings.write_text(f'[gates]\ntests = "{gate}"\n{settings}\n')
        self.base = git.commit(self.root)

    def agent(self, **steps):
        """Each keyword is a step, such as `fix`, or a task's id; its value is shell code."""
        cases = "".join(f"  {name}:*|*:{name}) {body}\n  ;;\n" for name, body in steps.items())
        self.script.write_text(
            'cat > "$NOTES/prompt-$LOOPDECK_STEP$LOOPDECK_TASK"\n'
            'echo "${LOOPDECK_TASK:-$LOOPDECK_STEP}" >> "$NOTES/turns"\n'
            f'case "$LOOPDECK_STEP:$LOOPDECK_TASK" in\n{cases}esac\n'
        )

    def plan(self, *tasks):
        """Each task is the arguments of `task add`."""
        succeed(self.project, "init", "Find the answer")
        for task in tasks:
            succeed(self.project, "task", "add", *task)

    def command(self, *options):
        return [EXECUTABLE, "run", *options, "--", "sh", str(self.script)]

    def start(self, *options):
        process = subprocess.Popen(
            self.command("--headless", *options),
            cwd=self.root,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.started.append(process)
        return process

    @staticmethod
    def finish(process):
        out, err = process.communicate(timeout=90)
        return Result(process.returncode, out, err)

    def run(self, *options, status=0):
        result = self.finish(self.start(*options))
        assert result.status == status, result.out + result.err
        return result

    def until(self, note):
        wait_for((self.notes / note).exists, 60)

    def turns(self):
        return (self.notes / "turns").read_text().split()

    def prompt(self, name):
        return (self.notes / f"prompt-{name}").read_text()

    def subjects(self):
        return git.git(self.root, "log", "--reverse", "--format=%s", f"{self.base}..").splitlines()

    def status(self):
        return json.loads(succeed(self.project, "status", "--json"))

    @property
    def loop(self):
        return shown(self.project)

    @property
    def drive(self):
        return read_drive(self.project)

    def agents(self):
        """The processes that this site's agents have left."""
        return [
            process
            for process in psutil.process_iter(["environ"])
            if AGENT_VARIABLE in (variables := process.info["environ"] or {})
            and variables.get("NOTES") == str(self.notes)
        ]

    def close(self):
        for process in (*self.started, *self.agents()):
            process.kill()
        for process in self.started:
            process.communicate()
