"""The one way to change a loop. Keys and commands call this, and show what it returns."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from loopdeck.core import steering
from loopdeck.core.clock import timestamp
from loopdeck.core.drive.state import is_driven
from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.live.state import read_live
from loopdeck.core.loop import edits
from loopdeck.core.loop.machine import MOST_ITERATIONS, AutonomousLoop
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.records import Issue, LoopTask
from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict, LoopPhase, TaskStatus
from loopdeck.core.project import Project
from loopdeck.core.store.changes import STATUS_VERBS
from loopdeck.core.store.draft import Draft
from loopdeck.core.store.journal import OPERATOR, Event, is_agent, record, require_operator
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

    def speaking_as(self, who: str) -> "Supervisor":
        (other := copy(self)).who = who
        return other

    def catch_up(self) -> None:
        """Take in what the agent's hooks have reported, so that changes keep their order."""
        if read_live(self.project.store).inbox:
            from loopdeck.core.following import take_in

            take_in(self)

    @contextmanager
    def edit(self) -> Iterator[Draft]:
        self.catch_up()
        with self.store.edit(self.who) as draft:
            yield draft
        self._note_beginning(draft.loop)
        news = [event.text for event in draft.events if event.kind in ("task", "issue")]
        if news and self.who == OPERATOR:
            steering.pass_on(self.project, "; ".join(news))

    def _note_beginning(self, loop: AutonomousLoop) -> None:
        """Alerts compare with a loop's beginning. A foreign loop's is its first sighting."""
        if not self.project.baseline(loop.id).exists():
            with suppress(Refused):  # a tree too large to follow is reported where it matters
                self._surveyor.begin(loop.id)

    def examine(self, draft: Draft) -> "tuple[Proof, Survey]":
        from loopdeck.core.verify.survey import keep_checkout

        proof, survey = self._surveyor.examine(draft.loop)
        keep_checkout(draft.loop, survey.checkout)
        return proof, survey

    # The loop

    def init(self, goal: str, max_iterations: int = 8) -> str:
        self.catch_up()
        current = self.store.read().loop
        if is_driven(self.project):
            raise Refused("`loopdeck run` is working on this loop. End it first.")
        if is_agent(self.who) and current and current.phase is not LoopPhase.DONE:
            raise Refused(
                f"A loop is under way, in {current.phase.label}, and only the operator can "
                "replace it. Add tasks to it instead."
            )
        said = self.begin(goal, max_iterations)
        steering.release(self.project, unpause=False)
        return said

    def begin(self, goal: str, max_iterations: int = 8, *, private: bool = False) -> str:
        """Start a loop, whatever came before. A `private` goal stays out of all that is shared."""
        from loopdeck.core.verify.survey import keep_checkout

        if not goal.strip():
            raise BadInput("The goal is empty. Say what the agent should achieve.")
        loop = AutonomousLoop(task=goal.strip()).with_max_iterations(max_iterations)
        loop.start()
        title = "a loop from its prompt" if private else f"“{loop.task}”"
        event = self._event("loop", f"began {title}, now in Design")
        with suppress(Refused):
            keep_checkout(loop, self._surveyor.tree.look().checkout)
        archived = self.store.begin(loop, event, private=private)
        self._note_beginning(loop)
        if archived:
            return f"{event.text}; the last loop is in {archived.relative_to(self.project.root)}"
        return event.text

    def name(self, goal: str) -> str:
        require_operator(self.who, "name the loop")
        if not goal.strip():
            raise BadInput("The name is empty. Say what the loop is for.")
        with self.edit() as draft:
            draft.loop.task, draft.notes = goal.strip(), replace(draft.notes, private=False)
            return draft.tell("loop", f"named the loop “{draft.loop.task}”")

    def block(self, blocker: str) -> str:
        with self.edit() as draft:
            draft.loop.require_not_stopped()
            draft.loop.blocker = blocker
            return draft.tell("handoff", blocker[:1].lower() + blocker[1:])

    def restore(self) -> str:
        event = self._event("loop", "restored the last good state")
        if moved := self.store.restore(event):
            return f"{event.text}; the unreadable file is {moved.relative_to(self.project.root)}"
        return event.text

    def advance(self, force: str | None = None) -> str:
        """`force` is the operator's reason for entering Done without proof."""
        from loopdeck.core import phases

        phases.check_force(self.who, force)
        with self.edit() as draft:
            self._note_steering(draft)
            text = phases.advance(draft, partial(self.examine, draft), force)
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
        with self.edit() as draft:
            loop = draft.loop
            loop.require_not_stopped()
            self._note_steering(draft)
            if not loop.started:
                loop.start()
            elif loop.phase is phase and phase is not LoopPhase.DONE:
                return f"already in {phase.label}"
            if phase is LoopPhase.DONE:
                return phases.finish(draft, partial(self.examine, draft), force)
            loop.set_phase(phase)
            return draft.tell("phase", f"jumped to {phase.label}")

    def _leave_to_driver(self, what: str) -> None:
        if is_agent(self.who) and is_driven(self.project):
            raise Refused(
                f"`loopdeck run` {what} itself. Do what you were asked, and end your turn."
            )

    def _note_steering(self, draft: Draft) -> None:
        self._leave_to_driver("moves the phases")
        if is_agent(self.who) and not draft.notes.steered:
            draft.notes, draft.unremarkable = replace(draft.notes, steered=True), True

    def accept(self, reason: str = "", seen: "Sequence[Alert] | None" = None) -> str:
        """`seen` is the alerts as the caller showed them, in case others have come up since."""
        from loopdeck.core.verify.accepting import accept_alerts

        require_operator(self.who, "accept alerts")
        with self.edit() as draft:
            alerts, look = self.examine(draft)[1].alerts, self._surveyor.last_look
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
        require_operator(self.who, "resume")
        self.catch_up()
        reading, released = self.store.read_patiently(), steering.release(self.project)
        if (reading.loop is None and reading.stop is not None) or (
            released and (reading.fault or not reading.loop)
        ):
            self.project.stop_flag.unlink(missing_ok=True)
            record(self.project, self.who, "resume", "resumed")
            return "resumed"
        with self.edit() as draft:
            loop = draft.loop
            held = released or loop.emergency_stopped or loop.blocker is not None
            if max_iterations is None:
                if not held:
                    raise Refused("Nothing to resume: the loop is not stopped, paused or blocked.")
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
