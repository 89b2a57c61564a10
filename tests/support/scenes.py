"""Projects in each state that the dashboard can show, the same at any time and in any place."""

import json
import os
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

from loopdeck import IssueSeverity, IssueVerdict, LoopPhase, TaskStatus
from loopdeck.core.clock import Clock
from loopdeck.core.live.edit_gate import RED, EditGate
from loopdeck.core.live.state import PAUSED, RUNNING, WAITING, Changing, Session
from loopdeck.core.recovery import failure_of, hand_off_unverified
from loopdeck.core.store import journal
from loopdeck.core.store.journal import AGENT
from loopdeck.core.store.stop_flag import raise_stop_flag
from loopdeck.core.store.store import Store
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.verify import runs
from loopdeck.core.verify.runner import verify

START = datetime(2026, 12, 1, 14, tzinfo=UTC).timestamp()
CLOCK = Clock(now=lambda: START + 20 * 60, zone=UTC)

TASKS = [
    ("T1", "Token bucket", ["api/bucket.py"], []),
    ("T2", "Settings", ["api/settings.py"], []),
    ("T3", "Middleware", ["api/app.py", "api/limit.py"], ["T1", "T2"]),
    ("T4", "Metrics", ["api/app.py", "api/metrics.py"], ["T1"]),
    ("T5", "Retry-After header", ["api/headers.py"], ["T2"]),
    ("T6", "Document the limits", ["docs/limits.md"], ["T3", "T5"]),
]
BUCKET = """\
class Bucket:
    def __init__(self, size, rate):
        self.size, self.rate, self.tokens = size, rate, size

    def refill(self, seconds):
        self.tokens = min(self.size - 1, self.tokens + seconds * self.rate)
"""
CHECK = """\
if grep -q 'size - 1' api/bucket.py; then
  printf 'test_take ... \\033[32mok\\033[0m\\ntest_refill ... \\033[31mFAILED\\033[0m\\n'
  echo 'api/bucket.py:6: error: refill drops one token'
  exit 1
fi
echo 'test_take ... ok'; echo 'test_refill ... ok'
"""


@contextmanager
def at(minute):
    with mock.patch("time.time", return_value=START + minute * 60):
        yield


def write_state(project, state, minute=15):
    project.store.mkdir(exist_ok=True)
    project.state.write_text(state if isinstance(state, str) else json.dumps(state))
    os.utime(project.state, (START + minute * 60,) * 2)


def example(name):
    return json.loads((Path(__file__).parents[1] / "fixtures/states" / name).read_text())


def run_gates(project):
    """A real run, with its durations then set to fixed ones."""
    with mock.patch("loopdeck.core.verify.recording.duration", return_value="3.5s"):
        verify(project, AGENT, threading.Event())
    fixed = []
    for run in runs.load_runs(project):
        times = (0.4, 0.2, 3.1 + run.number / 2)
        checks = [
            c.model_copy(update={"seconds": t}) for c, t in zip(run.checks, times, strict=True)
        ]
        fixed.append(run.model_copy(update={"checks": tuple(checks), "seconds": 3.5}))
    runs.save_runs(project, fixed)


def empty(project):
    pass


def fresh(project):
    with at(19):
        Supervisor(project).init("Add rate limiting to the API")


def planned(project):
    (project.root / "api").mkdir()
    (project.root / "api/bucket.py").write_text(BUCKET)
    (project.root / "check.sh").write_text(CHECK)
    project.settings.write_text(
        '[gates]\nbuild = "sh -n check.sh"\nlint = "echo All clean"\ntests = "sh check.sh"\n'
    )
    agent = Supervisor(project, AGENT)
    with at(0):
        Supervisor(project).init("Add rate limiting to the API")
    with at(3):
        agent.advance()
        for task in TASKS:
            agent.add_task(*task)


def implementing(project):
    planned(project)
    agent = Supervisor(project, AGENT)
    with at(6):
        agent.advance()
    with at(9):
        agent.mark_task("T1", TaskStatus.DONE, "a41c2e0")
        agent.mark_task("T2", TaskStatus.DONE, "77b09d1")
        agent.mark_task("T3", TaskStatus.RUNNING)


def revalidating(project):
    implementing(project)
    agent = Supervisor(project, AGENT)
    with at(12):
        for id, commit in (
            ("T3", "c0de512"),
            ("T4", "9e1f3aa"),
            ("T5", "5d6e7f8"),
            ("T6", "3f2a1c9"),
        ):
            agent.mark_task(id, TaskStatus.DONE, commit)
        agent.advance()
    with at(14):
        run_gates(project)
        agent.add_issue(
            "Bucket is shared between clients", IssueSeverity.CRITICAL, "api/bucket.py:3"
        )
        agent.add_issue("Clock may go backwards", IssueSeverity.IMPORTANT, "api/bucket.py:5")
        agent.add_issue("Metric name is not namespaced", IssueSeverity.NIT, "api/metrics.py:7")
        agent.add_issue("Header name differs from the docs", location="api/headers.py:12")
    with at(16):
        agent.advance()
        agent.judge_issue(2, IssueVerdict.CONFIRMED, "Two clients drain one bucket")
        agent.judge_issue(3, IssueVerdict.FALSE_POSITIVE, "The clock is monotonic")
        Supervisor(project).judge_issue(4, IssueVerdict.DEFERRED)


def stopped(project):
    implementing(project)
    with at(18):
        raise_stop_flag(project, "It is rewriting the wrong module")
        Store(project).sync()
        journal.record(project, journal.OPERATOR, "stop", "stopped: ended 4 processes")


def done(project):
    revalidating(project)
    agent = Supervisor(project, AGENT)
    with at(17):
        agent.judge_issue(5, IssueVerdict.DEFERRED)
        agent.advance()
        (project.root / "api/bucket.py").write_text(BUCKET.replace(" - 1", ""))
        agent.mark_issue(2, fixed=True)
        agent.advance()
    with at(18):
        run_gates(project)
        agent.advance()
    assert Store(project).read().loop.phase is LoopPhase.DONE


def stale(project):
    done(project)
    with at(19):
        Supervisor(project).set_phase(LoopPhase.VERIFY)
    for name in ("api/bucket.py", "api/limit.py"):
        (project.root / name).write_text("changed\n")


def weakened(project):
    (project.root / "test_bucket.py").write_text("def test_refill():\n    assert refill() == 10\n")
    revalidating(project)
    (project.root / "test_bucket.py").unlink()
    project.settings.write_text(project.settings.read_text().replace('"sh check.sh"', '"true"'))
    with at(18):
        run_gates(project)


def forced(project):
    revalidating(project)
    with at(18):
        Supervisor(project).set_phase(LoopPhase.DONE, "Shipping for the demo")


def done_unverified(project):
    state = example("revalidating.json")
    passed = {**state["last_verification"], "tests_passed": True, "issues": []}
    write_state(project, {**state, "phase": "done", "last_verification": passed})


def blocked(project):
    state = example("progress-only-in-batches.json")
    write_state(project, {**state, "blocker": "Needs a Redis password", "updated_at": ""})


def broken(project):
    implementing(project)
    write_state(project, '{\n  "task": "Add rate limiting",\n  "phase": implement\n}')


def broken_at_first(project):
    write_state(project, {"task": "Add rate limiting", "tasks": [{"id": 1, "status": "later"}]})


def faulty_plan(project):
    tasks = [
        {"id": "T1", "description": "Schema", "depends_on": ["T3"]},
        {"id": "T2", "description": "Seed data", "depends_on": ["T9"]},
        {"id": "T3", "description": "Migration", "depends_on": ["T1"]},
        {"id": "T4", "description": "Index"},
        {"id": "T4", "description": "Another index"},
    ]
    write_state(project, {"task": "Move to Postgres", "phase": "plan", "tasks": tasks})


def hooked(project):
    """An agent that is known through its hooks, five edits after its last check."""
    implementing(project)
    with at(19), Changing(project.store) as live:
        live.join("one", session := Session(agent="claude", command="pytest -q"))
        session.enter(RUNNING)
        live.gate = EditGate(edits=5, total=5)
        live.post("Keep the old header too", said=True)


def paused(project):
    hooked(project)
    with at(19), Changing(project.store) as live:
        live.paused = True
        live.session("one").enter(PAUSED)


def handed_off(project):
    hooked(project)
    with at(19):
        run_gates(project)
        command, log = failure_of(project, runs.load_runs(project)[-1])
        with Changing(project.store) as live:
            live.session("one").enter(WAITING)
            live.deliver(live.session("one"))
            live.gate = EditGate(pending=True, failures=3, last=RED)
        hand_off_unverified(str(project.root), command, 3, log)


def hostile_text(project):
    text = "[/] [bold]list[int] \x1b]52;c;aGk=\x07 \x1b[2J 日本語の説明 tab\there\nnext \ud800"
    tasks = [{"id": "[T1]", "description": text}, {"id": "二", "description": "全角" * 60}]
    issues = [{"description": text, "location": "源/[id].py:1", "evidence": text}]
    state = {"task": text, "phase": "fix", "blocker": text, "tasks": tasks, "issues": issues}
    write_state(project, state)
