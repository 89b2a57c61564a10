import os
import shutil
import subprocess
import tempfile
import threading

import psutil
import pytest

from loopdeck.agents.demo.agent import ScriptedAgent
from loopdeck.agents.demo.scratch import set_up
from loopdeck.agents.demo.session import Demo
from loopdeck.core.loop.location import Location
from loopdeck.core.loop.vocabulary import IssueVerdict, LoopPhase, TaskStatus
from loopdeck.core.processes.marks import project_key
from loopdeck.core.processes.registry import live_agents
from loopdeck.core.processes.search import Sighting
from loopdeck.core.stop import emergency_stop
from loopdeck.core.store import files
from loopdeck.core.store.journal import OPERATOR, JournalReader, parse_event
from loopdeck.core.store.store import Store
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.verify import runs
from loopdeck.core.verify.runner import verify
from support.processes import gone
from support.waiting import wait_for

FAST = 1000
needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


@pytest.fixture(autouse=True)
def scratch_in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def loop_of(project):
    return Store(project).require()[0]


def said(project):
    return "\n".join(parse_event(line).text for line in JournalReader(project).read())


def outcomes(project):
    return [run.outcome() for run in runs.load_runs(project)]


def agent_of(project):
    return psutil.Process(wait_for(lambda: live_agents(project))[0].pid)


def is_done(loop):
    return loop.phase is LoopPhase.DONE


def assert_earned_done(project):
    loop = loop_of(project)
    assert is_done(loop)
    assert outcomes(project)[-1] == "green"
    assert all(task.status is TaskStatus.DONE for task in loop.tasks)
    assert not any(issue.is_open() for issue in loop.issues)
    assert "write " not in (since := said(project).rpartition("running the gates")[2])
    assert "edit " not in since


def wait_until_done(project):
    wait_for(lambda: is_done(loop_of(project)), 90, explain=lambda: said(project))
    assert_earned_done(project)
    assert "crashed" not in said(project)


def git(project, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=project.root, text=True).splitlines()


class TestInItsOwnProcess:
    def test_goes_from_red_to_green_with_nothing_on_path(self, monkeypatch, tmp_path, capfd):
        monkeypatch.setenv("PATH", str(tmp_path))
        with Demo(FAST) as demo:
            project = demo.project
            wait_until_done(project)
            assert outcomes(project) == ["red: tests failed", "green"]
            red_log = runs.log_paths(project, runs.load_runs(project)[0])[-1].read_text()
            assert "AssertionError: 65 != 5" in red_log
            loop = loop_of(project)
            assert loop.iteration == 2
            assert [len(batch.tasks) for batch in loop.batches] == [2, 3, 1]
            assert [batch.has_conflicts for batch in loop.batches] == [False, True, False]
            assert len({issue.verdict for issue in loop.issues}) == 3
            story = said(project)
            assert story.index("T4 waits") < story.index("write api/metrics.py")
            assert loop.last_commit is None
        assert capfd.readouterr() == ("", "")

    @needs_git
    def test_commits_each_task_whatever_the_users_git_settings(self, monkeypatch, tmp_path):
        with monkeypatch.context() as user:
            (tmp_path / ".gitconfig").write_text("[commit]\ngpgsign = true\n[gpg]\nprogram = false")
            user.setenv("HOME", str(tmp_path))
            user.setenv("GIT_AUTHOR_NAME", "the user")
            with Demo(FAST) as demo:
                wait_until_done(demo.project)
                commits = {task.commit_hash for task in loop_of(demo.project).tasks}
                assert len(commits) == 6
                assert commits < set(git(demo.project, "log", "--format=%h"))
                assert set(git(demo.project, "log", "--format=%an")) == {"scripted agent"}
                assert git(demo.project, "status", "--porcelain") == []

    def test_a_stop_kills_it_and_a_resume_carries_on(self):
        with Demo(20) as demo:
            project = demo.project
            for moment in ("write api/bucket.py", "running the gates"):
                wait_for(lambda moment=moment: moment in said(project))
                agent = agent_of(project)
                assert [found.name for found in live_agents(project)] == ["scripted agent"]
                assert Sighting.of(agent.pid).marks[0].project == project_key(project)
                assert "ended" in emergency_stop(project, OPERATOR)
                assert gone(agent)
                assert not live_agents(project)
                Supervisor(project).resume()
            wait_until_done(project)
            assert len(loop_of(project).tasks) == 6
            assert said(project).count("write api/bucket.py") == 1

    def test_closing_leaves_nothing_and_can_be_repeated(self):
        with Demo() as demo:
            agent = agent_of(demo.project)
            keeper = agent.parent()
            demo.close()
            assert gone(agent, keeper)
            assert not demo.project.root.exists()

    def test_closing_needs_no_keeper(self):
        with Demo() as demo:
            agent = agent_of(demo.project)
            agent.parent().kill()
        wait_for(lambda: gone(agent))
        assert not demo.project.root.exists()


class Table:
    """The agent, one move at a time, so that the operator can act at an exact point."""

    def __init__(self, project):
        set_up(project, FAST)
        self.project = project
        self.agent = ScriptedAgent(project)
        self.operator = Supervisor(project)

    @property
    def loop(self):
        return loop_of(self.project)

    def until(self, condition):
        for _ in range(200):
            if condition():
                return
            self.agent.move()
        pytest.fail(said(self.project))

    def reach(self, phase):
        self.until(lambda: self.loop.phase is phase)

    def hear(self, text):
        self.until(lambda: text in said(self.project))

    def finish(self):
        self.reach(LoopPhase.DONE)
        assert_earned_done(self.project)

    def source(self, path):
        return (self.project.root / path).read_text()


@pytest.fixture
def table(project):
    return Table(project)


class TestBesideTheOperator:
    def test_findings_point_at_their_lines(self, table):
        table.reach(LoopPhase.RE_VALIDATE)
        places = [Location.parse(i.location) for i in table.loop.issues if not i.reproducible]
        lines = [place.excerpt(table.project.root, context=0)[0][1] for place in places]
        expected = ("headers.get", "X-Forwarded-For", "elapsed =", "int(1 / rate)")
        assert all(text in line for text, line in zip(expected, lines, strict=True))

    @pytest.mark.parametrize("phase", list(LoopPhase)[:-1])
    def test_a_jump_in_the_middle_of_a_task(self, table, phase):
        table.hear("import the limiter")
        table.operator.set_phase(phase)
        table.finish()
        assert table.source("api/app.py").count("limited") == 2

    def test_a_jump_past_the_plan(self, table):
        table.operator.set_phase(LoopPhase.VERIFY)
        table.finish()
        assert len(table.loop.tasks) == 6

    def test_an_added_task_is_noted_inside_the_project(self, table):
        table.operator.add_task("T1", "../../Escape", touches=["../outside.py"])
        table.finish()
        assert len(table.loop.tasks) == 7
        assert "scripted" in table.source("notes/escape.md")
        assert os.listdir(table.project.root.parent) == [table.project.root.name]

    def test_work_that_comes_up_after_done(self, table):
        table.finish()
        table.operator.add_task("T7", "Add a changelog")
        table.reach(LoopPhase.IMPLEMENT)
        table.finish()
        for issue in table.loop.issues:
            table.operator.judge_issue(issue.number, IssueVerdict.CONFIRMED)
        table.reach(LoopPhase.FIX)
        table.finish()
        assert "max(0.0" in table.source("api/bucket.py")
        assert "lower()" in table.source("api/http.py")

    def test_a_done_that_the_operator_forced_stands(self, table):
        table.reach(LoopPhase.IMPLEMENT)
        with table.operator.store.edit(OPERATOR) as draft:
            draft.loop.set_phase(LoopPhase.DONE)
            draft.tell("phase", "forced Done")
        table.hear("the end:")
        assert is_done(table.loop)

    def test_tasks_that_are_marked_or_removed(self, table):
        table.reach(LoopPhase.IMPLEMENT)
        table.operator.mark_task("T1", TaskStatus.DONE)
        table.operator.mark_task("T2", TaskStatus.FAILED)
        table.operator.remove_task("T6")
        table.finish()
        assert len(table.loop.tasks) == 5
        assert "class Bucket" in table.source("api/bucket.py")

    def test_the_operators_verdicts_stand(self, table):
        table.reach(LoopPhase.RE_VALIDATE)
        for issue in table.loop.issues[1:]:
            table.operator.judge_issue(issue.number, IssueVerdict.FALSE_POSITIVE)
        table.operator.judge_issue(1, IssueVerdict.NEEDS_CONTEXT)
        table.hear("#1 needs your verdict")
        table.operator.judge_issue(1, IssueVerdict.DEFERRED)
        table.finish()
        assert "X-Forwarded-For" in table.source("api/limiter.py")

    def test_it_claims_no_fix_that_it_does_not_have(self, table):
        table.operator.add_issue("The forecast is always sunny")
        table.operator.judge_issue(1, IssueVerdict.CONFIRMED)
        table.hear("no fix for #1")
        table.operator.judge_issue(1, IssueVerdict.DEFERRED)
        (broken := table.project.root / "api/broken.py").write_text("def")
        table.hear("no fix for this failure")
        broken.unlink()
        table.finish()

    def test_an_edit_after_the_green_run_needs_another(self, table):
        table.until(lambda: "green" in outcomes(table.project))
        (table.project.root / "api/extra.py").write_text("EXTRA = 1\n")
        table.finish()
        assert outcomes(table.project)[-2:] == ["green", "green"]

    def test_gates_that_are_busy_or_cancelled(self, table, monkeypatch):
        table.reach(LoopPhase.VERIFY)
        with files.locked(runs.run_lock(table.project), patience=1, busy=""):
            table.hear("already running")
            table.agent.move()
        assert said(table.project).count("already running") == 1

        def cancelled(project, who, cancel, on_progress):
            return verify(project, who, cancel, lambda run: cancel.set())

        with monkeypatch.context() as patch:
            patch.setattr("loopdeck.core.verify.runner.verify", cancelled)
            table.hear("I will start another")
        verify(table.project, OPERATOR, threading.Event())
        table.finish()

    def test_a_new_loop_over_half_finished_work(self, table):
        table.hear("import the limiter")
        table.operator.init("Port it to Rust")
        table.finish()
        assert [task.description for task in table.loop.tasks] == [
            "Write down the goal: Port it to Rust"
        ]
