"""Any interleaving of an operator, a dashboard and an agent that writes from stale copies."""

import tempfile
from itertools import count
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from loopdeck import IssueVerdict, TaskStatus
from loopdeck.core.loop.plan import Plan
from loopdeck.core.project import Project
from loopdeck.core.store.stop_flag import raise_stop_flag
from loopdeck.core.store.store import Store
from loopdeck.core.supervisor import Supervisor
from support.commands import FileAgent, shown

choices = st.integers(0, 5)


def pick(entries, choice):
    return entries[choice % len(entries)]


def free_id(taken):
    """Both sides count up, so they keep choosing the same ids."""
    return next(name for n in count(1) if (name := f"T{n}") not in taken)


class Sharing(RuleBasedStateMachine):
    """Descriptions are unique, so they name a task or an issue whatever its id has become."""

    def __init__(self):
        super().__init__()
        self.directory = tempfile.TemporaryDirectory()
        self.project = Project.at(Path(self.directory.name))
        self.dashboard = Store(self.project)
        self.names = map("entry {}".format, count())
        self.done = {}  # of every task
        self.verdicts = {}  # of every issue
        self.stopped = False

    def teardown(self):
        self.directory.cleanup()

    @property
    def operator(self):
        return Supervisor(self.project)

    @initialize(stamps=st.booleans())
    def begin(self, stamps):
        self.operator.init("Goal")
        self.agent = FileAgent(self.project, stamps=stamps)

    @rule()
    def operator_adds_a_task(self):
        id = free_id({task.id for task in shown(self.project).tasks})
        self.operator.add_task(id, name := next(self.names))
        self.done[name] = False

    @precondition(lambda self: self.done)
    @rule(choice=choices, action=st.sampled_from(["finish", "reword", "remove"]))
    def operator_changes_a_task(self, choice, action):
        task = pick(shown(self.project).tasks, choice)
        if action == "finish":
            self.operator.mark_task(task.id, TaskStatus.DONE)
            self.done[task.description] = True
        elif action == "reword":
            self.operator.edit_task(task.id, description=(name := next(self.names)))
            self.done[name] = self.done.pop(task.description)
        else:
            self.operator.remove_task(task.id)
            del self.done[task.description]

    @rule()
    def operator_adds_an_issue(self):
        self.operator.add_issue(name := next(self.names))
        self.verdicts[name] = None

    @precondition(lambda self: self.verdicts)
    @rule(choice=choices, verdict=st.sampled_from([IssueVerdict.CONFIRMED, IssueVerdict.DEFERRED]))
    def operator_judges(self, choice, verdict):
        issue = pick(shown(self.project).issues, choice)
        self.operator.judge_issue(issue.number, verdict)
        self.verdicts[issue.description] = verdict

    @rule()
    def a_script_stops(self):
        raise_stop_flag(self.project, next(self.names))
        self.stopped = True

    @precondition(lambda self: self.stopped)
    @rule()
    def operator_resumes(self):
        self.operator.resume()
        self.stopped = False

    @rule()
    def dashboard_catches_up(self):
        self.dashboard.sync()

    @rule()
    def agent_reads(self):
        self.agent.read()

    @rule(adds_task=st.booleans(), adds_issue=st.booleans())
    def agent_writes(self, adds_task, adds_issue):
        if adds_task:
            id = free_id({task["id"] for task in self.agent.copy["tasks"]})
            self.agent.add("tasks", id=id, description=(name := next(self.names)))
            self.done[name] = False
        if adds_issue:
            number = max((issue["number"] for issue in self.agent.copy["issues"]), default=0) + 1
            self.agent.add("issues", number=number, description=(name := next(self.names)))
            self.verdicts[name] = None
        self.agent.write()

    @invariant()
    def nothing_is_lost_doubled_or_revived(self):
        for loop in (shown(self.project), self.dashboard.read().loop):
            tasks = [(task.description, task.status == "done") for task in loop.tasks]
            assert sorted(tasks) == sorted(self.done.items())
            issues = [(issue.description, issue.verdict) for issue in loop.issues]
            assert sorted(issues) == sorted(self.verdicts.items())
            assert loop.emergency_stopped == self.stopped == self.project.stop_flag.exists()
            assert not Plan(loop).faults


TestSharing = Sharing.TestCase
TestSharing.settings = settings(max_examples=40, stateful_step_count=30)
