"""A night in minutes: `uv run benchmarks/soak.py [MINUTES]`. Exits 1 on growth or a lost update.

One agent rewrites the state file from stale copies, calls hooks and runs commands, while three
dashboards are resized, open and close every sheet, and run the gates. A reload counts only once
its marker has reached that dashboard's terminal.
"""

import itertools
import json
import os
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import psutil
from measure import Loopdeck, make_tasks, write_atomically

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from loopdeck.core.live import disk
from loopdeck.core.project import Project
from loopdeck.core.verify.runs import load_runs
from support import git
from support.commands import execute, read_file, shown
from support.hooks import Cli
from support.screens import Screen

REWRITES = 120  # in each round
SIZES = ((160, 48), (100, 30), (80, 24), (200, 60), (120, 40))
SHEETS = ("?", "H", "D", "C", "O", "a", "s", "P", "\x10", "1\r", "2\r", "3\r", "4\r", "/job", "z")
GATE = "seq 2000 && test -e passing"


class Sample(NamedTuple):
    """Each figure of a process is that of the worst dashboard."""

    memory_mib: float
    open_files: int
    threads: int
    children: int
    store_kib: float  # without the journal, which has a cap of its own
    store_files: int


# The journal in memory comes and goes by a generation, and the last 100 runs are kept.
ALLOWED = Sample(memory_mib=6, open_files=2, threads=2, children=1, store_kib=128, store_files=8)


class Night:
    def __init__(self, project: Project) -> None:
        self.project, self.hooks = project, Cli(project)
        self.screens: list[Screen] = []
        self.lost: list[str] = []
        self.reloads = 0
        self._marks = itertools.count()
        git.git(project.root, "init", "-q")
        project.settings.write_text(f'[gates]\ntests = "{GATE}"\n')
        git.commit(project.root)
        loop = json.loads(Loopdeck().serialise(make_tasks(50)))
        project.state.write_text(json.dumps({**loop, "id": "night"}))
        # By midnight the journal is full, so its filling must not pass for growth.
        line = disk.journal_line(disk.timestamp(), "agent", "task", "earlier work")
        for share in (1.01, 0.9):
            lines = int(share * disk.MOST_JOURNAL_BYTES / len(line))
            disk.append_to_journal(str(project.store), [line] * lines)

    def command(self, *arguments: str) -> None:
        if (result := execute(self.project.root, *arguments)).status:
            self.lost.append(f"{' '.join(arguments)}: {result.err}")

    def rewrite(self, copy: dict) -> None:
        copy["task"] = mark = f"Mark{next(self._marks):06}"
        write_atomically(self.project.state, json.dumps({**copy, "updated_at": disk.timestamp()}))
        for number, screen in enumerate(self.screens):
            if screen.shows(mark):
                self.reloads += 1
            else:
                self.lost.append(f"{mark} never reached dashboard {number + 1}")

    def work(self, round: int) -> None:
        stale = read_file(self.project)
        self.command("task", "add", id := f"N{round}", "Added behind the agent's back")
        for _ in range(REWRITES):
            self.rewrite(stale)
        if id not in {task.id for task in shown(self.project).tasks}:
            self.lost.append(f"task {id}")
        self.command("task", "remove", id)
        self.command("say", f"Round {round}")
        if f"Round {round}" not in json.dumps(self.hooks.prompt()):
            self.lost.append(f"the message of round {round}")
        self.hooks.edit("work.py", f"round = {round}\n")
        self.hooks.shell(GATE)

    def fidget(self, round: int) -> None:
        passing = self.project.root / "passing"
        passing.unlink() if passing.exists() else passing.touch()
        self.screens[round % 2].press("v")
        for number, screen in enumerate(self.screens):
            screen.resize(*SIZES[(round + number) % len(SIZES)])
        for step in range(5):
            for screen in self.screens:
                screen.press(SHEETS[(5 * round + step) % len(SHEETS)])
            for keys in ("\x1b[27u", "\x1b[27u"):  # Escape, in the form that needs no wait
                time.sleep(0.1)
                for screen in self.screens:
                    screen.press(keys)

    def sample(self) -> Sample:
        processes = [psutil.Process(screen.process.pid) for screen in self.screens]
        sizes = []
        for path in self.project.store.rglob("*"):
            if path.name not in (disk.JOURNAL, disk.OLDER_JOURNAL):
                sizes.append(len(disk.read_if_present(path) or b"") if path.is_file() else 0)
        return Sample(
            max(process.memory_info().rss for process in processes) / 2**20,
            max(process.num_fds() for process in processes),
            max(process.num_threads() for process in processes),
            max(len(process.children()) for process in processes),
            sum(sizes) / 1024,
            len(sizes),
        )

    def journal_kib(self) -> float:
        return sum(path.stat().st_size for path in self.project.store.glob("journal*")) / 1024


def growth(samples: list[Sample]) -> list[str]:
    """Compares the last quarter with the third. The first half fills the caches."""
    quarter = len(samples) // 4
    if quarter < 5:
        return ["too few rounds to judge growth: give it more minutes"]
    found = []
    for name, allowed in ALLOWED._asdict().items():
        values = [getattr(sample, name) for sample in samples]
        before = statistics.median(values[-2 * quarter : -quarter])
        if (after := statistics.median(values[-quarter:])) > before + allowed:
            found.append(f"{name} grew from {before:.0f} to {after:.0f}")
    return found


def soak(project: Project, minutes: float) -> list[str]:
    night, samples = Night(project), []
    with ExitStack() as stack:
        for options in ((), (), ("--read-only",)):
            night.screens.append(stack.enter_context(Screen(project.root, *options)))
        assert all(screen.shows("Job00000") for screen in night.screens)
        columns = ("seconds", "reloads", "gate_runs", *Sample._fields, "journal_kib")
        print(*columns, sep="  ")
        began = time.monotonic()
        while (seconds := time.monotonic() - began) < 60 * minutes and not night.lost:
            night.work(len(samples))
            samples.append(night.sample())
            night.fidget(len(samples))
            runs = max((run.number for run in load_runs(project)), default=0)
            row = (seconds, night.reloads, runs, *samples[-1], night.journal_kib())
            cells = (f"{v:{len(name)}.0f}" for name, v in zip(columns, row, strict=True))
            print(*cells, sep="  ", flush=True)
        problems = [problem for screen in night.screens for problem in screen.quit()]
    if not load_runs(project):
        problems.append("the gates never ran")
    if night.journal_kib() > 2.1 * disk.MOST_JOURNAL_BYTES / 1024:
        problems.append("the journal is past its cap")
    return [*(f"lost: {what}" for what in night.lost), *growth(samples), *problems]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="soak-") as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        (root := Path(scratch, "project")).mkdir()
        problems = soak(Project.at(root), float(sys.argv[1]) if sys.argv[1:] else 5)
    sys.exit("\n".join(problems) or print("Nothing grew, and nothing was lost."))
