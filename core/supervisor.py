"""The one way to change a loop. Keys and commands call this, and show what it returns."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from loopdeck.core import steering
from loopdeck.core.backlog import Backlog
from loopdeck.core.clock import timestamp
from loopdeck.core.drive.state import is_driven
from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.live.state import read_live
from loopdeck.core.loop.machine import MOST_ITERATIONS, AutonomousLoop
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.project import Project
from loopdeck.core.store.draft import Draft
from loopdeck.core.store.journal import OPERATOR, Event, is_agent, record, require_operator
from loopdeck.core.store.store import Store

if TYPE_CHECKING:
    from loopdeck.core.verify.proof import Alert, Proof, Survey
    from loopdeck.core.verify.survey import Surveyor


class Supervisor(Backlog):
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
