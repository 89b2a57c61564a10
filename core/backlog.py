"""The supervisor's changes to tasks and issues."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

from loopdeck.core.drive.state import is_driven
from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.loop import edits
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.records import Issue, LoopTask
from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict, TaskStatus
from loopdeck.core.project import Project
from loopdeck.core.store.changes import STATUS_VERBS
from loopdeck.core.store.draft import Draft
from loopdeck.core.store.journal import OPERATOR, is_agent, require_operator


class Backlog(ABC):
    """A part of `Supervisor`. Each method returns what it did, in words."""

    project: Project
    who: str

    @abstractmethod
    def edit(self) -> AbstractContextManager[Draft]:
        """The loop, locked for a change."""

    def _leave_to_driver(self, what: str) -> None:
        if is_agent(self.who) and is_driven(self.project):
            raise Refused(
                f"`loopdeck run` {what} itself. Do what you were asked, and end your turn."
            )

    # Tasks

    def add_task(
        self,
        id: str,
        description: str,
        touches: Sequence[str] = (),
        depends_on: Sequence[str] = (),
        verification: str = "",
    ) -> str:
        task = LoopTask(
            id=id.strip(),
            description=description.strip(),
            touches_files=list(dict.fromkeys(touches)),
            depends_on=list(dict.fromkeys(depends_on)),
            verification=verification,
        )
        with self.edit() as draft:
            edits.add_task(draft.loop, task)
            if self.who == OPERATOR:
                draft.credit_operator([task.id])
            return draft.tell("task", f"added {task.id} {task.headline}")

    def edit_task(self, id: str, **fields: Any) -> str:
        with self.edit() as draft:
            draft.supersede(edits.find_task(draft.loop, id))
            task = edits.change_task(draft.loop, id, fields)
            return draft.tell("task", f"edited {id} {task.headline}")

    def mark_task(self, id: str, status: TaskStatus, commit: str | None = None) -> str:
        if status is not TaskStatus.FAILED:
            self._leave_to_driver("starts and finishes tasks")
        with self.edit() as draft:
            task, caveat = edits.find_task(draft.loop, id), ""
            if status is TaskStatus.RUNNING:
                draft.loop.require_not_stopped()
                if obstacle := Plan(draft.loop).obstacle(task):
                    caveat = f", although {obstacle}"
            fields = {"status": status, "commit_hash": commit or task.commit_hash}
            edits.change_task(draft.loop, id, fields)
            if commit:
                draft.loop.record_commit(commit)
            return draft.tell("task", f"{STATUS_VERBS[status]} {id} {task.headline}{caveat}")

    def remove_task(self, id: str) -> str:
        with self.edit() as draft:
            if id in draft.notes.operators_tasks:
                require_operator(self.who, f"remove {id}, which the operator added")
            task = edits.remove_task(draft.loop, id)
            draft.discard(task)
            return draft.tell("task", f"removed {id} {task.headline}")

    # Issues

    def add_issue(
        self,
        description: str,
        severity: IssueSeverity = IssueSeverity.MINOR,
        location: str = "",
        evidence: str = "",
    ) -> str:
        if not description.strip():
            raise BadInput("The description is empty. Say what is wrong.")
        issue = Issue(
            description=description.strip(), severity=severity, location=location, evidence=evidence
        )
        with self.edit() as draft:
            draft.loop.add_issue(issue)
            return draft.tell("issue", f"reported #{issue.number} {issue.description}")

    def judge_issue(
        self, number: int, verdict: IssueVerdict, reason: str = "", *, seen: Issue | None = None
    ) -> str:
        """`seen` is the issue as the caller showed it, in case its number has been reused."""
        with self.edit() as draft:
            issue = edits.find_issue(draft.loop, number, seen)
            if is_agent(self.who) and verdict is not IssueVerdict.CONFIRMED:
                self._require_unreproduced(draft, issue)
            draft.overrule(issue)
            fields = {"verdict": verdict, "verdict_reason": reason or None}
            edits.change_issue(draft.loop, issue, fields)
            because = f": {reason}" if reason else ""
            return draft.tell("issue", f"judged #{number} {verdict.label}{because}")

    def _require_unreproduced(self, draft: Draft, issue: Issue) -> None:
        """Setting a gate's failure aside frees the turn, so that is not for the agent to do."""
        from loopdeck.core.verify.evidence import Evidence

        tracked = Evidence(self.project, draft.loop.id).issues().values()
        if any(entry.number == issue.number for group in tracked for entry in group):
            require_operator(self.who, f"set aside #{issue.number}, which a gate reproduced")

    def mark_issue(
        self, number: int, *, fixed: bool, commit: str | None = None, seen: Issue | None = None
    ) -> str:
        with self.edit() as draft:
            issue = edits.find_issue(draft.loop, number, seen)
            commit = (commit or issue.fix_commit) if fixed else None
            edits.change_issue(draft.loop, issue, {"fixed": fixed, "fix_commit": commit})
            verb = "fixed" if fixed else "reopened"
            return draft.tell("issue", f"{verb} #{number} {issue.description}")
