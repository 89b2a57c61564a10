"""Times what has no peer: `uv run benchmarks/features.py [NAME ...]`. Prints a Markdown table."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from measure import DOWN, Loopdeck, Terminal, make_tasks, write_atomically

from loopdeck.core.project import Project
from loopdeck.core.store.store import Store
from loopdeck.core.verify.survey import Surveyor

LOOPDECK = os.environ.get("LOOPDECK") or str(Path(sys.executable).with_name("loopdeck"))
EMPTY_APP = """
from textual.app import App
from textual.widgets import Label
class Empty(App):
    def compose(self):
        yield Label("ready")
Empty().run()
"""


def median_ms(command, cwd, runs=9):
    times = []
    for run in range(runs + 1):
        words = [word.format(run=run) for word in command]
        began = time.perf_counter()
        subprocess.run(words, cwd=cwd, capture_output=True, check=True)
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times[1:])  # the first run fills caches


def write_plan(root, count, **more):
    state = json.loads(Loopdeck().serialise(make_tasks(count)))
    write_atomically(root / Loopdeck.task_file, json.dumps(state | more, indent=2))


@contextlib.contextmanager
def dashboard(root):
    with contextlib.closing(Terminal([LOOPDECK], root)) as terminal:
        terminal.wait(terminal.titles, terminal.started, 30)
        terminal.settle()
        yield terminal


def commands(root):
    starts = []
    for _ in range(9):
        with contextlib.closing(Terminal([sys.executable, "-c", EMPTY_APP], root)) as app:
            starts.append(app.wait(lambda: "ready" in app.lines()[0], app.started, 30))
    yield "An empty Textual app's start", statistics.median(starts)
    for count in (1000, 10_000):
        write_plan(root, count, id=str(count))
        adding = [LOOPDECK, "task", "add", "N{run}", "New"]
        yield f"`task add`, {count:,} tasks", median_ms(adding, root)
        yield f"`status --line`, {count:,} tasks", median_ms([LOOPDECK, "status", "--line"], root)


def filtering(root):
    issues = [
        {
            "description": f"Unused import {n}",
            "location": f"src/m{n % 97}.py:{n}",
            "evidence": "x" * 200,
        }
        for n in range(10_000)
    ]
    write_plan(root, 50, issues=issues)
    with dashboard(root) as terminal:
        terminal.send(b"3/")
        terminal.settle()
        times, typed = [], ""
        for letter in "import987":
            typed += letter
            sent = terminal.send(letter.encode())
            times.append(terminal.wait(lambda at=typed: f"/ {at} " in terminal.text(), sent, 10))
            terminal.pump(0.15)
    yield "A filter keystroke, 10,000 issues", statistics.median(times)


def flood(root):
    write_plan(root, 50)
    (root / "flood.sh").write_text(
        "for n in $(seq 100); do seq -f 'line %g' 2000; sleep 0.03; done"
    )
    (root / "loopdeck.toml").write_text('[gates]\ntests = "sh flood.sh"')
    with dashboard(root) as terminal:
        terminal.wait(lambda: "line " in terminal.text(), terminal.send(b"v"), 10)
        times = []
        while "running" in terminal.text() and len(times) < 30:
            before = terminal.titles()
            sent = terminal.send(DOWN)
            times.append(terminal.wait(lambda old=before: terminal.titles() != old, sent, 10))
            terminal.pump(0.07)
    yield "A key while a gate prints 200,000 lines", statistics.median(times)


def verifying(root):
    write_plan(root, 1000)
    (root / "loopdeck.toml").write_text(
        '[gates]\nbuild = "sleep 1"\nlint = "sleep 1"\ntests = "sleep 2"'
    )
    yield (
        "`verify`, on gates whose critical path is 3,000 ms",
        median_ms([LOOPDECK, "verify"], root, 3),
    )


def commit_all(root):
    identity = ["-c", "user.name=b", "-c", "user.email=b@example.invalid"]
    for step in (["init"], ["add", "."], [*identity, "commit", "-qm", "b"]):
        subprocess.run(["git", *step], cwd=root, capture_output=True, check=True)


def proving(root):
    for number in range(50_000):
        folder = root / f"pkg{number % 50}/mod{number % 1000}"
        folder.mkdir(parents=True, exist_ok=True)
        name = f"test_{number}.py" if number % 47 == 0 else f"file{number}.py"
        (folder / name).write_text(f"def test_{number}():\n    assert {number}\n" * 20)
    (root / "loopdeck.toml").write_text('[gates]\ntests = "sleep 3"')
    for how in ("without git", "with git"):
        if how == "with git":
            commit_all(root)
        yield f"`init`, 50,000 files, {how}", median_ms([LOOPDECK, "init", "Goal"], root, 1)
        yield (
            f"`verify` on a 3,000 ms gate, 50,000 files, {how}",
            median_ms([LOOPDECK, "verify"], root, 1),
        )
        (root / "pkg1/mod1/file1.py").write_text(how)
        if how == "with git":
            yield "`git status`, 50,000 files", median_ms(["git", "status"], root)
        project, times = Project.at(root), []
        loop = Store(project).read().loop
        for _ in range(7):
            began = time.perf_counter()
            Surveyor(project).examine(loop)
            times.append((time.perf_counter() - began) * 1000)
        yield f"Checking the proof, 50,000 files, {how}", statistics.median(times)
        yield f"`status --line` on that, {how}", median_ms([LOOPDECK, "status", "--line"], root, 5)


def stopping(root):
    stubborn = "trap '' TERM; for n in $(seq 20); do setsid sleep 600 & done; echo up; wait"
    write_plan(root, 1000)
    times = []
    for _ in range(5):
        command = [LOOPDECK, "wrap", "--", "sh", "-c", stubborn]
        with subprocess.Popen(
            command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        ) as agent:
            agent.stdout.readline()
            began = time.perf_counter()
            subprocess.run([LOOPDECK, "stop"], cwd=root, capture_output=True, check=True)
            times.append((time.perf_counter() - began) * 1000)
        subprocess.run([LOOPDECK, "resume"], cwd=root, capture_output=True, check=True)
    yield "`stop`, 21 detached processes that ignore SIGTERM", statistics.median(times)


def hooks(root):
    """One call of each kind in turn with a bare Python, so that both meet the same machine."""
    write_plan(root, 10_000)
    (root / "loopdeck.toml").write_text(
        '[gates]\ntests = "pytest -q"\n[verification]\nedit_threshold = 255'
    )
    payloads = Path(__file__).parents[1] / "tests/fixtures/payloads/claude"

    def call(command, name):
        text = (payloads / f"{name}.json").read_text().replace("/home/dev/project", str(root))
        began = time.perf_counter()
        subprocess.run(command, cwd=root, input=text.encode(), capture_output=True, check=True)
        took = (time.perf_counter() - began) * 1000
        while any(str(root) in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"])):
            time.sleep(0.05)  # what a hook leaves to the background would slow the next call
        return took

    hook, bare = [f"{LOOPDECK}-hook", "claude"], [sys.executable, "-c", "pass"]
    call(hook, "session_start")
    names = ("before_edit", "after_edit", "before_shell", "after_shell_ok")
    for name in (*names, "session_start", "turn_end"):
        if name == "turn_end":
            call(hook, "user_prompt")  # a turn with no edits, whose end runs no gate
        pairs = [(call(hook, name), call(bare, name)) for _ in range(21)]
        ours, python = map(statistics.median, zip(*pairs, strict=True))
        yield f"Hook `{name}`, 10,000 tasks ({ours / python:.1f}× a bare Python)", ours


def driving(root):
    for length in (5, 20):
        (folder := root / str(length)).mkdir()
        yield _drive(folder, length)


def _drive(root, length):
    """The ideal is two rounds. The whole command is timed, with its gates and review."""
    agent = f'[ -z "$LOOPDECK_TASK" ] || {{ sleep {length}; touch "$LOOPDECK_TASK"; }}'
    (root / "loopdeck.toml").write_text('[gates]\ntests = "true"')
    for number in range(500):
        (root / f"file{number}.py").write_text(f"value = {number}\n" * 100)
    commit_all(root)
    write_plan(root, 0, phase="plan", tasks=[f"Task {number}" for number in range(8)])
    began = time.perf_counter()
    command = [LOOPDECK, "run", "--headless", "--jobs", "4", "--", "sh", "-c", agent]
    subprocess.run(command, cwd=root, capture_output=True, check=True)
    seconds = time.perf_counter() - began
    ratio = seconds / (2 * length)
    return f"`run --jobs 4`, 8 tasks of {length} s ({ratio:.2f}× the ideal)", seconds * 1000


BENCHMARKS = [commands, hooks, driving, filtering, flood, verifying, proving, stopping]

if __name__ == "__main__":
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.setswitchinterval(0.0005)  # lets the pty's reader stamp output while the emulator parses
    print("| Measure | Median |\n|---|---|")
    for benchmark in BENCHMARKS:
        if benchmark.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as folder:
                for name, milliseconds in benchmark(Path(folder)):
                    print(f"| {name} | {milliseconds:,.0f} ms |", flush=True)
