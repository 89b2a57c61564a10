"""What `shapes.py` does to a project. Each probe returns its CPU seconds and peak MiB."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil
from measure import DOWN, Terminal

LOOPDECK = os.environ.get("LOOPDECK") or str(Path(sys.executable).with_name("loopdeck"))
PAYLOADS = Path(__file__).parents[1] / "tests/fixtures/payloads/claude"
PATIENCE = 120  # seconds
KEYS = 10
LIBRARY = """
import json
from loopdeck import AutonomousLoop, Issue, LoopTask
state, loop = json.load(open(".loopdeck/loop.json")), AutonomousLoop(task="bench")
for task in state["tasks"]:
    loop.add_task(LoopTask(**task))
for issue in state["issues"]:
    loop.add_issue(Issue(description=issue["description"]))
loop.compute_batches()
for batch in loop.batches:
    batch.conflicts()
loop.status(), loop.diagnostic()
"""
# A child's peak memory starts at its parent's, so the parent has to be small.
METER = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(pid, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""
STALE_WRITE = """
import json
state = json.load(open(".loopdeck/loop.json"))
state["tasks"][0]["status"], state["updated_at"] = "running", ""
json.dump(state, open(".loopdeck/loop.json", "w"))
"""


def finished(words, root, text=""):
    metered = [sys.executable, "-S", "-c", METER, *words]
    done = subprocess.run(metered, cwd=root, input=text, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{words} failed: {done.stderr}")
    return tuple(map(float, done.stdout.split()))


def so_far(process):
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return sum(psutil.Process(process.pid).cpu_times()[:4]), int(peak[1]) / 1024


def since(before, process, times=1):
    seconds, peak = so_far(process)
    return (seconds - before[0]) / times, peak


def command(line):
    def probe(root):
        yield f"`{line}`", finished([LOOPDECK, *line.split()], root)

    return probe


def dashboard(root):
    with contextlib.closing(Terminal([LOOPDECK], root)) as terminal:
        if terminal.wait(terminal.titles, terminal.started, PATIENCE) is None:
            raise SystemExit(f"No task appeared:\n{terminal.text()}")
        yield "first frame", so_far(terminal.process)
        terminal.settle()
        before = so_far(terminal.process)
        for _ in range(KEYS):
            old = terminal.titles()
            terminal.wait(lambda old=old: terminal.titles() != old, terminal.send(DOWN), 1)
        yield "a key", since(before, terminal.process, KEYS)


def hooks(root):
    costs = []
    for name in ("session_start", "before_edit", "after_edit"):
        text = (PAYLOADS / f"{name}.json").read_text().replace("/home/dev/project", str(root))
        costs.append(finished([f"{LOOPDECK}-hook", "claude"], root, text))
    yield "the dearest of three hooks", max(costs)


def mcp(root):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([LOOPDECK, "mcp"], cwd=root, **pipes) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        def ask(method, **params):
            send(id=1, method=method, params=params)
            if (result := json.loads(server.stdout.readline())["result"]).get("isError"):
                raise SystemExit(f"{params} failed: {result}")

        client = {"name": "bench", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        send(method="notifications/initialized")
        before = so_far(server)
        ask("tools/call", name="status", arguments={})
        ask("tools/call", name="add_issue", arguments={"description": "New"})
        ask("tools/call", name="next_tasks", arguments={})
        ask("tools/call", name="list_issues", arguments={"filter": "is:open"})
        yield "four MCP calls", since(before, server)


def library(root):
    yield "library: build and batch", finished([sys.executable, "-c", LIBRARY], root)


def merging(root):
    finished([sys.executable, "-c", STALE_WRITE], root)
    yield "`issue add` after a stale write", finished([LOOPDECK, "issue", "add", "New"], root)


def importing(root):
    (fresh := root.with_name("fresh")).mkdir()
    for label in ("`import`", "`import` again"):
        yield label, finished([LOOPDECK, "import", "../prd.json"], fresh)


def driving(root):
    """Until a third turn begins, so two tasks have been started, waited for and committed."""
    (turns := root.with_name("turns")).touch()
    agent = f'echo >> "{turns}"; sleep 2; touch "$LOOPDECK_TASK"'
    words = [LOOPDECK, "run", "--headless", "--jobs", "4", "--", "sh", "-c", agent]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, cwd=root, **quiet) as driver:
        try:
            while turns.stat().st_size < 3:
                if driver.poll() is not None:
                    raise SystemExit(f"`run` ended early, with status {driver.returncode}")
                time.sleep(0.05)
            yield "`run`, to the third turn", so_far(driver)
        finally:
            driver.terminate()
