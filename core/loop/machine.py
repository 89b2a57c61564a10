"""The loop's state machine."""

from typing import Any, Self

from pydantic import Field, ModelWrapValidatorHandler, PrivateAttr, model_validator

from loopdeck.core.clock import timestamp
from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.loop.batching import build_batches, finish_done_batches, layer
from loopdeck.core.loop.diagnostic import diagnose
from loopdeck.core.loop.generous import read_loop
from loopdeck.core.loop.numbering import Register, number_issues
from loopdeck.core.loop.records import (
    Issue,
    LoopStatus,
    LoopTask,
    Record,
    TaskBatch,
    VerificationResult,
    nothing,
)
from loopdeck.core.loop.vocabulary import IssueVerdict, LoopPhase, TaskStatus

MOST_ITERATIONS = 255


def _new_id() -> str:
    from uuid import uuid4

    return str(uuid4())


class AutonomousLoop(Record):
    """One piece of work, from Design to Done. A batch holds the same task objects as `tasks`."""

    id: str = Field(default_factory=_new_id)
    task: str = ""
    iteration: int = Field(default=0, ge=0, le=MOST_ITERATIONS)
    max_iterations: int = Field(default=8, ge=1, le=MOST_ITERATIONS)
    phase: LoopPhase = LoopPhase.DESIGN
    started: bool = False
    emergency_stopped: bool = False
    tasks: list[LoopTask] = Field(default_factory=nothing)
    batches: list[TaskBatch] = Field(default_factory=nothing)
    issues: list[Issue] = Field(default_factory=nothing)
    last_verification: VerificationResult | None = None
    last_commit: str | None = None
    git_clean: bool = True
    blocker: str | None = None
    created_at: str = Field(default_factory=timestamp)
    updated_at: str = Field(default_factory=timestamp)
    _register: Register = PrivateAttr(default_factory=Register)

    @model_validator(mode="wrap")
    @classmethod
    def _read_generously(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        return read_loop(data, validate) if type(data) is dict else validate(data)

    def _touch(self) -> None:
        self.updated_at = timestamp()

    # Phases

    def with_max_iterations(self, limit: int) -> Self:
        if not 1 <= limit <= MOST_ITERATIONS:
            raise BadInput(f"The iteration limit must be 1 to {MOST_ITERATIONS}, not {limit}.")
        self.max_iterations = limit
        return self

    def start(self) -> None:
        """Begin iteration 1, in Design."""
        self.require_not_stopped()
        if self.started:
            raise Refused("The loop has already started.")
        self.started, self.iteration, self.phase = True, 1, LoopPhase.DESIGN
        self._touch()

    def emergency_stop(self, reason: str) -> None:
        self.emergency_stopped, self.blocker = True, reason
        self._touch()

    def resume(self) -> None:
        """Lift a stop, and clear the blocker."""
        self.emergency_stopped, self.blocker = False, None
        self._touch()

    def require_not_stopped(self) -> None:
        if self.emergency_stopped:
            reason = f" ({self.blocker})" if self.blocker else ""
            raise Refused(f"The loop is stopped{reason}. Resume it first.")

    def at_iteration_limit(self) -> bool:
        """Whether the next step would need an iteration that the loop does not have."""
        return self.phase is LoopPhase.FIX and self.iteration >= self.max_iterations

    def next_phase(self) -> LoopPhase:
        """Where `advance` would go."""
        self.require_not_stopped()
        if not self.started:
            raise Refused("The loop has not started.")
        match self.phase:
            case LoopPhase.DONE:
                raise Refused("The loop is already done.")
            case LoopPhase.VERIFY:
                settled = self.is_clean() and not any(i.awaits_verdict() for i in self.issues)
                return LoopPhase.DONE if settled else LoopPhase.RE_VALIDATE
            case LoopPhase.RE_VALIDATE:
                return LoopPhase.FIX if self.confirmed_issues() else LoopPhase.DONE
            case LoopPhase.FIX:
                return LoopPhase.VERIFY
            case _:
                return list(LoopPhase)[self.phase.rank + 1]

    def advance(self) -> LoopPhase:
        """Go to the next phase. At the iteration limit, stop instead, and stay in Fix."""
        following = self.next_phase()
        if self.at_iteration_limit():
            self.emergency_stop(f"Reached the maximum of {self.max_iterations} iterations")
            return self.phase
        if self.phase is LoopPhase.FIX:
            self.iteration += 1
        self.set_phase(following)
        return following

    def set_phase(self, phase: LoopPhase) -> None:
        self.phase = LoopPhase(phase)
        self._touch()

    # The plan

    def add_task(self, task: LoopTask) -> None:
        """Append to the plan. `compute_batches` checks it and gives it a batch."""
        self.tasks.append(task)
        self._touch()

    def get_task(self, id: str) -> LoopTask | None:
        return next((task for task in self.tasks if task.id == id), None)

    def compute_batches(self) -> None:
        """Group the tasks by dependency depth, keeping all progress."""
        layering = layer(self.tasks)
        for fault in layering.faults.values():
            raise BadInput(f"The plan cannot be ordered: {fault}.")
        finish_done_batches(self.batches)
        self.batches = build_batches(self.tasks, layering.depths, self.batches)
        self._touch()

    def next_pending_batch(self) -> TaskBatch | None:
        return next((b for b in self.batches if b.progress() is TaskStatus.PENDING), None)

    def get_batch(self, index: int) -> TaskBatch | None:
        return self.batches[index] if 0 <= index < len(self.batches) else None

    def completed_batch_count(self) -> int:
        return sum(batch.progress() is TaskStatus.DONE for batch in self.batches)

    def total_batch_count(self) -> int:
        return len(self.batches)

    # Issues and verification

    def add_issue(self, issue: Issue) -> None:
        self.add_issues([issue])

    def add_issues(self, issues: list[Issue]) -> None:
        """Append issues. One with no number, or with one that is taken, gets the next."""
        self._register.extend(self.issues, issues)
        self._touch()

    def get_issue(self, number: int) -> Issue | None:
        return next((issue for issue in self.issues if issue.number == number), None)

    def confirmed_issues(self) -> list[Issue]:
        """Those that are confirmed and not yet fixed."""
        return [issue for issue in self.issues if issue.needs_fix()]

    def issues_by_verdict(self, verdict: IssueVerdict) -> int:
        return sum(issue.verdict == verdict for issue in self.issues)

    def fixed_issue_count(self) -> int:
        return sum(issue.fixed for issue in self.issues)

    def record_verification(self, result: VerificationResult) -> None:
        """Keep the result. Its issues join the loop's, unless the loop has them already."""
        known = {(issue.description, issue.location) for issue in self.issues}
        new = [i for i in result.issues if (i.description, i.location) not in known]
        number_issues(new, beside=self.issues)
        self.add_issues([issue.model_copy() for issue in new])
        self.last_verification = result

    def is_clean(self) -> bool:
        verification = self.last_verification
        return verification is not None and verification.is_clean() and not self.confirmed_issues()

    # Git

    def record_commit(self, hash: str) -> None:
        self.last_commit = hash
        self._touch()

    def set_git_clean(self, clean: bool) -> None:
        self.git_clean = clean
        self._touch()

    # Reports

    def status(self) -> LoopStatus:
        shared = self.model_dump(include=set(LoopStatus.model_fields))
        return LoopStatus.model_validate({**shared, "timestamp": timestamp()})

    def diagnostic(self) -> str:
        """Where the loop stands and what is left, in Markdown."""
        return diagnose(self)
