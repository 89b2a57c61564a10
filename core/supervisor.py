"""The one way to change a loop. Keys and commands call this, and show what it returns."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from loopdeck.core.clock import timestamp
from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.loop import edits
from loopdeck.core.loop.machine import MOST_ITERATIONS, AutonomousLoop
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.records import Issue, LoopTask
from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict, LoopPhase, TaskStatus
from loopdeck.core.project import Project
from loopdeck.core.store.changes import STATUS_VERBS
from loopdeck.core.store.draft import Draft
from loopdeck.core.store.journal import OPERATOR, Event, record
from loopdeck.core.store.store import Store

if TYPE_CHECKING:
    from loopdeck.core.verify.proof import Alert, Proof, Survey
    from loopdeck.core.verify.survey import Surveyor


class Supervisor:
    """Acts on a project's loop in the name of `who`. Each method returns what it did, in words."""

    def __init__(self, project: Project, who: str = OPERATOR) -> None:
        self.project = project
        self.who = who
        self.store = Store(project)

    def _event(self, kind: str, text: str) -> Event:
        return Event(timestamp(), self.who, kind, text)

    @cached_property
    def _surveyor(self) -> "Surveyor":
        from loopdeck.core.verify.survey import Surveyor  # most commands never look at the tree

        return Surveyor(self.project)

    @contextmanager
    def _edit(self) -> Iterator[Draft]:
        with self.store.edit(self.who) as draft:
            yield draft
        self._note_beginning(draft.loop)

    def _note_beginning(self, loop: AutonomousLoop) -> None:
        """Alerts compare with a loop's beginning. A foreign loop's is its first sighting."""
        if not self.project.baseline(loop.id).exists():
            with suppress(Refused):  # a tree too large to follow is reported where it matters
                self._surveyor.begin(loop.id)

    def _examine(self, draft: Draft) -> "tuple[Proof, Survey]":
        from loopdeck.core.verify.survey import keep_checkout

        proof, survey = self._surveyor.examine(draft.loop)
        keep_checkout(draft.loop, survey.checkout)
        return proof, survey

    # The loop

    def init(self, goal: str, max_iterations: int = 8) -> str:
        from loopdeck.core.verify.survey import keep_checkout

        if not goal.strip():
            raise BadInput("The goal is empty. Say what the agent should achieve.")
        loop = AutonomousLoop(task=goal.strip()).with_max_iterations(max_iterations)
        loop.start()
        event = self._event("loop", f"began “{loop.task}”, now in Design")
        with suppress(Refused):
            keep_checkout(loop, self._surveyor.tree.look().checkout)
        archived = self.store.begin(loop, event)
        self._note_beginning(loop)
        if archived:
            return f"{event.text}; the last loop is in {archived.relative_to(self.project.root)}"
        return event.text

    def restore(self) -> str:
        event = self._event("loop", "restored the last good state")
        if moved := self.store.restore(event):
            return f"{event.text}; the unreadable file is {moved.relative_to(self.project.root)}"
        return event.text

    def advance(self, force: str | None = None) -> str:
        """`force` is the operator's reason for entering Done without proof."""
        from loopdeck.core import phases

        phases.check_force(self.who, force)
        with self._edit() as draft:
            text = phases.advance(draft, partial(self._examine, draft), force)
        if draft.loop.emergency_stopped:
            more = min(draft.loop.max_iterations + 2, MOST_ITERATIONS)
            raise Refused(
                f"{draft.loop.blocker}, so the loop is stopped.\n"
                f"Allow more with: loopdeck resume --max-iterations {more}"
            )
        return text

    def set_phase(self, phase: LoopPhase, force: str | None = None) -> str:
        from loopdeck.core import phases

        phases.check_force(self.who, force)
        with self._edit() as draft:
            loop = draft.loop
            loop.require_not_stopped()
            if not loop.started:
                loop.start()
            elif loop.phase is phase and phase is not LoopPhase.DONE:
                return f"already in {phase.label}"
            if phase is LoopPhase.DONE:
                return phases.finish(draft, partial(self._examine, draft), force)
            loop.set_phase(phase)
            return draft.tell("phase", f"jumped to {phase.label}")

    def accept(self, reason: str = "", seen: "Sequence[Alert] | None" = None) -> str:
        """`seen` is the alerts as the caller showed them, in case others have come up since."""
        from loopdeck.core.phases import require_operator
        from loopdeck.core.verify.accepting import accept_alerts

        require_operator(self.who, "accept alerts")
        with self._edit() as draft:
            alerts, look = self._examine(draft)[1].alerts, self._surveyor.last_look
            if not alerts or look is None:
                raise Refused("There are no open alerts.")
            if seen is not None and not set(alerts) <= set(seen):
                raise Refused("Another alert has just come up. Look again before you accept.")
            accept_alerts(self.project, draft.loop, look, alerts)
            because = f" ({reason})" if reason else ""
            return draft.tell(
                "accept", f"accepted{because}: {'; '.join(a.message for a in alerts)}"
            )

    def resume(self, max_iterations: int | None = None) -> str:
        reading = self.store.read_patiently()
        if reading.loop is None and reading.stop is not None:
            self.project.stop_flag.unlink(missing_ok=True)
            record(self.project, self.who, "resume", "resumed")
            return "resumed"
        with self._edit() as draft:
            loop = draft.loop
            held = loop.emergency_stopped or loop.blocker is not None
            if max_iterations is None:
                if not held:
                    raise Refused("Nothing to resume: the loop is neither stopped nor blocked.")
            elif max_iterations < loop.iteration:
                raise BadInput(f"The loop is in iteration {loop.iteration}: allow at least that.")
            else:
                loop.with_max_iterations(max_iterations)
            loop.resume()
            limit = "" if max_iterations is None else f", with up to {max_iterations} iterations"
            text = draft.tell("resume", f"{'resumed' if held else 'carried on'}{limit}")
            if loop.at_iteration_limit():
                text += "; this is the last iteration, unless --max-iterations allows more"
            return text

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
        with self._edit() as draft:
            edits.add_task(draft.loop, task)
            return draft.tell("task", f"added {task.id} {task.description}")

    def edit_task(self, id: str, **fields: Any) -> str:
        with self._edit() as draft:
            draft.supersede(edits.find_task(draft.loop, id))
            task = edits.change_task(draft.loop, id, fields)
            return draft.tell("task", f"edited {id} {task.description}")

    def mark_task(self, id: str, status: TaskStatus, commit: str | None = None) -> str:
        with self._edit() as draft:
            task, caveat = edits.find_task(draft.loop, id), ""
            if status is TaskStatus.RUNNING:
                draft.loop.require_not_stopped()
                if obstacle := Plan(draft.loop).obstacle(task):
                    caveat = f", although {obstacle}"
            fields = {"status": status, "commit_hash": commit or task.commit_hash}
            edits.change_task(draft.loop, id, fields)
            if commit:
                draft.loop.record_commit(commit)
            return draft.tell("task", f"{STATUS_VERBS[status]} {id} {task.description}{caveat}")

    def remove_task(self, id: str) -> str:
        with self._edit() as draft:
            task = edits.remove_task(draft.loop, id)
            draft.discard(task)
            return draft.tell("task", f"removed {id} {task.description}")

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
        with self._edit() as draft:
            draft.loop.add_issue(issue)
            return draft.tell("issue", f"reported #{issue.number} {issue.description}")

    def judge_issue(
        self, number: int, verdict: IssueVerdict, reason: str = "", *, seen: Issue | None = None
    ) -> str:
        """`seen` is the issue as the caller showed it, in case its number has been reused."""
        with self._edit() as draft:
            issue = edits.find_issue(draft.loop, number, seen)
            draft.overrule(issue)
            fields = {"verdict": verdict, "verdict_reason": reason or None}
            edits.change_issue(draft.loop, issue, fields)
            because = f": {reason}" if reason else ""
            return draft.tell("issue", f"judged #{number} {verdict.label}{because}")

    def mark_issue(
        self, number: int, *, fixed: bool, commit: str | None = None, seen: Issue | None = None
    ) -> str:
        with self._edit() as draft:
            issue = edits.find_issue(draft.loop, number, seen)
            commit = (commit or issue.fix_commit) if fixed else None
            edits.change_issue(draft.loop, issue, {"fixed": fixed, "fix_commit": commit})
            verb = "fixed" if fixed else "reopened"
            return draft.tell("issue", f"{verb} #{number} {issue.description}")
