"""The two writers of a state file: loopdeck's commands, and an agent that takes no lock."""

import io
import json
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from loopdeck.cli import entry
from loopdeck.core.clock import timestamp
from loopdeck.core.store.journal import JournalReader, parse_event
from loopdeck.core.store.store import Store

EXECUTABLE = str(Path(sys.executable).with_name("loopdeck"))
STATES = Path(__file__).parents[1] / "fixtures" / "states"


class Result(NamedTuple):
    status: int
    out: str
    err: str


def execute(directory, *arguments, **options):
    """Run the real executable in a directory."""
    command = [EXECUTABLE, *map(str, arguments)]
    done = subprocess.run(
        command, cwd=directory, capture_output=True, encoding="utf-8", timeout=60, **options
    )
    return Result(done.returncode, done.stdout, done.stderr)


def call(project, *arguments):
    """Run a command in this process."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = entry.run(["-C", str(project.root), *map(str, arguments)])
    return Result(status, out.getvalue(), err.getvalue())


def succeed(project, *arguments):
    result = call(project, *arguments)
    assert result.status == 0, result.err
    return result.out


def example(name):
    return json.loads((STATES / f"{name}.json").read_text())


def read_file(project):
    return json.loads(project.state.read_text())


def write_file(project, document):
    """Rewrite the state file in place."""
    project.store.mkdir(exist_ok=True)
    project.state.write_text(json.dumps(document))


def shown(project):
    """The loop as a loopdeck that starts now sees it."""
    return Store(project).require()[0]


def history(project):
    events = map(parse_event, JournalReader(project).read())
    return [(event.who, event.text) for event in events]


def snapshot(directory):
    """Differs once anything under a directory has been written."""
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes())
        for path in (directory, *directory.rglob("*"))
    }


class FileAgent:
    """Holds a copy of the state file for as long as it likes, and writes all of it back."""

    def __init__(self, project, *, stamps=True):
        self.project = project
        self.stamps = stamps  # the Rust type renews `updated_at`; a script may leave it alone
        self.read()

    def read(self):
        self.copy = read_file(self.project)

    def write(self, **fields):
        self.copy |= fields
        if self.stamps:
            self.copy["updated_at"] = timestamp()
        write_file(self.project, self.copy)

    def add(self, key, **entry):
        self.copy[key].append(entry)

    def change_task(self, id, **fields):
        for holder in (self.copy, *self.copy["batches"]):
            for task in holder["tasks"]:
                if task["id"] == id:
                    task |= fields
