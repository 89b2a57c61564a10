"""The agent's moves in Verify, ReValidate, Fix and Done."""

import threading

from loopdeck.agents.demo.building import open_tasks, unplanned
from loopdeck.agents.demo.desk import BEAT, GLANCE, READ, Desk
from loopdeck.agents.demo.story import Edit, load_story
from loopdeck.core.loop.records import Issue
from loopdeck.core.loop.vocabulary import IssueVerdict, LoopPhase
from loopdeck.core.store.journal import AGENT
from loopdeck.core.verify import runner
from loopdeck.core.verify.proof import Proof, Survey, judge
from loopdeck.core.verify.runs import Run, load_runs, runs_of


class Checker:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._checked: object = None  # the subject of the agent's last complete run
        # What the operator left open in calling the loop done. None until Done has been seen.
        self._waived: set[str | int] | None = set()

    def notice_phase(self) -> None:
        if self._desk.loop.phase is not LoopPhase.DONE:
            self._waived = None

    def verify(self) -> float:
        desk = self._desk
        if self._checked != (subject := self._subject()):
            run = runner.verify(desk.project, AGENT, threading.Event(), self._announce)
            if run.state != "finished":
                return desk.say("the run was cancelled, so I will start another") + READ
            self._checked = subject
            return READ
        if pause := desk.report_finding():
            return pause
        if self._red() or any(issue.is_open() for issue in desk.loop.issues):
            return desk.go(LoopPhase.RE_VALIDATE)
        return self._conclude()

    def revalidate(self) -> float:
        desk = self._desk
        for issue in desk.loop.issues:
            if issue.awaits_verdict() and issue.verdict is None:
                verdict, reason = IssueVerdict.DEFERRED, "not in my script"
                if finding := desk.story.finding(issue.description):
                    verdict, reason = finding.verdict, finding.reason
                desk.supervisor.judge_issue(issue.number, verdict, reason, seen=issue)
                return BEAT
        if self._red() or desk.loop.confirmed_issues():
            return desk.go(LoopPhase.FIX)
        return self._conclude()

    def fix(self) -> float:
        desk, red = self._desk, self._red()
        if red and (edit := next(iter(self._repairs()), None)):
            desk.edit(edit)
            desk.commit(edit.why.capitalize(), [edit.path])
            return READ
        # The gates close the issues that they reproduced, once a run no longer shows them.
        issues = [issue for issue in desk.loop.confirmed_issues() if not issue.reproducible]
        for issue in issues:
            if pause := self._fix_finding(issue):
                return pause
        if issues:
            return desk.say(f"my script has no fix for #{issues[0].number}: defer it, or fix it")
        if red and self._checked == self._subject():
            return desk.say("my script has no fix for this failure: waiting for your edit")
        return desk.go(LoopPhase.VERIFY)

    def rest(self) -> float:
        """In Done, only work that has come up since sets the agent going again."""
        desk = self._desk
        tasks = {task.id for task in open_tasks(desk)}
        issues = {issue.number for issue in desk.loop.issues if issue.is_open()}
        if self._waived is None:
            self._waived = {*tasks, *issues}
        if tasks - self._waived:
            return desk.go(LoopPhase.IMPLEMENT)
        if issues - self._waived:
            return desk.go(LoopPhase.RE_VALIDATE)
        desk.say("the end: a adds a task, q quits")
        return GLANCE

    def _announce(self, run: Run) -> None:
        self._desk.say("running the gates")

    def _conclude(self) -> float:
        desk = self._desk
        if open_tasks(desk) or unplanned(desk):
            desk.say("there are tasks left to do")
            return desk.go(LoopPhase.IMPLEMENT)
        if self._checked != self._subject():
            return desk.go(LoopPhase.VERIFY)
        for issue in desk.loop.issues:
            if issue.awaits_verdict():
                return desk.say(f"#{issue.number} needs your verdict: select it, then c, f or d")
        pause = desk.go(LoopPhase.DONE)
        self._waived = set()
        return pause

    def _fix_finding(self, issue: Issue) -> float | None:
        desk = self._desk
        if not (finding := desk.story.finding(issue.description)):
            return None
        if edits := desk.workspace.due(finding):
            return desk.edit(edits[0])
        commit = desk.commit(f"Fix #{issue.number}: {issue.description}", finding.paths)
        desk.supervisor.mark_issue(issue.number, fixed=True, commit=commit, seen=issue)
        return GLANCE

    def _repairs(self) -> list[Edit]:
        """What could turn the gates green: work that was skipped or cut short, and the bug."""
        story, workspace = load_story(), self._desk.workspace
        begun = [job for job in story.tasks if not workspace.is_due(job.edits[0])]
        wanted = {name for job in begun for name in (job.description, *job.needs)}
        edits = [edit for job in story.tasks if job.description in wanted for edit in job.edits]
        return list(filter(workspace.is_due, [*edits, story.repair]))

    def _subject(self) -> object:
        """What a run of the gates speaks for."""
        loop = self._desk.loop
        return loop.id, loop.iteration, self._desk.workspace.fingerprint()

    def _red(self) -> bool:
        loop = self._desk.loop
        return judge(loop, runs_of(loop.id, load_runs(self._desk.project)), Survey()) is Proof.RED
