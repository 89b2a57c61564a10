"""The parts of a loop, in the shape that the state file gives them."""

from functools import cache
from operator import not_
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.fields import FieldInfo

from loopdeck.core.clock import timestamp
from loopdeck.core.loop.conflicts import Conflict, find_conflicts
from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict, LoopPhase, TaskStatus
from loopdeck.core.verify.gates import Gate


def nothing() -> list[Any]:
    """Pydantic reads a factory's signature, and reading that of `list` slows every start."""
    return []


def _as_list(value: object) -> object:
    if isinstance(value, str | int):
        return [] if value == "" else [value]
    return value


BLANK = (None, "")
Names = Annotated[list[str], BeforeValidator(_as_list)]
LeftOutWhenEmpty = Field(exclude_if=not_)


class Record(BaseModel):
    """Keeps the fields that it does not know, and reads `null` and `""` as "not given"."""

    model_config = ConfigDict(
        extra="allow", coerce_numbers_to_str=True, validate_assignment=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: Any) -> Any:
        if type(data) is not dict:
            return data
        defaults = {
            name: field.get_default(call_default_factory=True)
            for name, field in _optional_fields(cls)
            if (value := data.get(name, 0)) in BLANK and value != field.default
        }
        return data | defaults if defaults else data


@cache
def _optional_fields(model: type[Record]) -> list[tuple[str, FieldInfo]]:
    return [(name, field) for name, field in model.model_fields.items() if not field.is_required()]


class LoopTask(Record):
    id: str
    description: str = ""
    touches_files: Names = Field(default_factory=nothing)
    depends_on: Names = Field(default_factory=nothing)
    verification: str = ""  # prose, never executed
    status: TaskStatus = TaskStatus.PENDING
    commit_hash: Annotated[str | None, LeftOutWhenEmpty] = None

    @property
    def headline(self) -> str:
        """The description's first paragraph, for lists."""
        return self.description.lstrip().partition("\n\n")[0]


class TaskBatch(Record):
    index: int = Field(default=0, ge=0)
    tasks: list[LoopTask] = Field(default_factory=nothing)
    has_conflicts: bool = False
    status: TaskStatus = TaskStatus.PENDING

    def conflicts(self) -> list[Conflict]:
        """The groups of tasks that touch the same file."""
        return find_conflicts([(task.id, task.touches_files) for task in self.tasks])

    def derive(self) -> None:
        """Work out `has_conflicts` and `status` from the tasks, unless they were given."""
        if "has_conflicts" not in self.model_fields_set and self.conflicts():
            self.has_conflicts = True
        if "status" not in self.model_fields_set and self.status_of_tasks() is not self.status:
            self.status = self.status_of_tasks()

    def status_of_tasks(self) -> TaskStatus:
        """The status that the batch's tasks add up to."""
        statuses = {task.status for task in self.tasks}
        if len(statuses) <= 1:
            return statuses.pop() if statuses else TaskStatus.PENDING
        if TaskStatus.FAILED in statuses and TaskStatus.RUNNING not in statuses:
            return TaskStatus.FAILED
        return TaskStatus.RUNNING

    def progress(self) -> TaskStatus:
        """The batch's own status or that of its tasks, whichever is further along."""
        return max(self.status, self.status_of_tasks())


class Issue(Record):
    number: int = Field(default=0, ge=0)  # 0 until a loop numbers it
    description: str = ""
    severity: IssueSeverity = IssueSeverity.MINOR
    location: str = ""
    evidence: str = ""
    reproducible: bool = False
    fix_approach: str = ""
    verdict: Annotated[IssueVerdict | None, LeftOutWhenEmpty] = None
    verdict_reason: Annotated[str | None, LeftOutWhenEmpty] = None
    fixed: bool = False
    fix_commit: Annotated[str | None, LeftOutWhenEmpty] = None

    def awaits_verdict(self) -> bool:
        """Not triaged yet. `needs_context` is a question, so it still awaits an answer."""
        return not self.fixed and self.verdict in (None, IssueVerdict.NEEDS_CONTEXT)

    def needs_fix(self) -> bool:
        return not self.fixed and self.verdict is IssueVerdict.CONFIRMED

    def standing(self) -> str:
        """`fixed`, or else the verdict, or else `untriaged`."""
        return "fixed" if self.fixed else self.verdict or "untriaged"

    def is_open(self) -> bool:
        """Someone still has to judge it or fix it."""
        return self.needs_fix() or self.awaits_verdict()


class VerificationResult(Record):
    build_passed: bool = False
    tests_passed: bool = False
    type_check_passed: bool = False
    lint_passed: bool = False
    issues: list[Issue] = Field(default_factory=nothing)
    timestamp: str = Field(default_factory=lambda: timestamp())

    def outcomes(self) -> dict[Gate, bool]:
        return {gate: getattr(self, f"{gate}_passed") for gate in Gate}

    def all_passed(self) -> bool:
        return all(self.outcomes().values())

    def is_clean(self) -> bool:
        return self.all_passed() and not self.issues


class LoopStatus(Record):
    """A snapshot of a loop, detached from it."""

    task: str
    iteration: int
    max_iterations: int
    phase: LoopPhase
    batches: list[TaskBatch]
    issues: list[Issue]
    last_verification: VerificationResult | None = None
    last_commit: str | None = None
    git_clean: bool
    blocker: Annotated[str | None, LeftOutWhenEmpty] = None
    timestamp: str
