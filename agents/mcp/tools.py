"""The tools. A method's name, signature and docstring are what the model sees."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any

from pydantic import Field

from loopdeck.agents.mcp import replies
from loopdeck.agents.mcp.gates import GateRuns
from loopdeck.core.errors import BadInput
from loopdeck.core.live.brief import load_brief
from loopdeck.core.live.state import read_live
from loopdeck.core.loop.issue_filter import filter_issues
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict, LoopPhase, TaskStatus
from loopdeck.core.project import Project
from loopdeck.core.store.journal import AGENT
from loopdeck.core.store.reading import Reading
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.text import suggestion
from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.survey import Surveyor


def _one_of(words: Iterable[str]) -> Any:
    """An enum as a type would become a `$ref`, which not every model's API takes."""
    return Field(json_schema_extra={"enum": [*map(str, words)]})


Offset = Annotated[int, Field(ge=0, description="How many entries to skip.")]
Touches = Annotated[Sequence[str], Field(description="Files, directories or globs it changes.")]
DependsOn = Annotated[Sequence[str], Field(description="Ids of the tasks that come first.")]


class Tools:
    def __init__(self, project: Project, gates: GateRuns) -> None:
        self._project, self._gates = project, gates

    @property
    def _supervisor(self) -> Supervisor:
        # A new one for each call, since calls run side by side on threads.
        return Supervisor(self._project, AGENT)

    def _read(self) -> tuple[AutonomousLoop, Reading]:
        supervisor = self._supervisor
        supervisor.catch_up()
        return supervisor.store.require()

    def _loop(self) -> AutonomousLoop:
        return self._read()[0]

    def status(self) -> str:
        """The goal, phase, tasks, open issues and proof, and what Done still needs."""
        loop, reading = self._read()
        project, store = self._project, str(self._project.store)
        live, policy = read_live(store), load_brief(str(project.root), store).policy
        return replies.status(loop, reading.stop, live, policy, *Surveyor(project).examine(loop))

    def start_loop(self, goal: str) -> str:
        """Start a loop in Design. Refused while another is unfinished."""
        return self._supervisor.init(goal)

    def advance(self) -> str:
        """Go to the next phase. Done needs a green verify, all tasks done and no open issue."""
        return self._supervisor.advance()

    def set_phase(self, phase: Annotated[str, _one_of(LoopPhase)]) -> str:
        """Jump to a phase. Done has the same conditions as with advance."""
        return self._supervisor.set_phase(LoopPhase.parse(phase, "phase"))

    async def verify(self, gate: Annotated[str, _one_of(["all", *Gate])] = "all") -> str:
        """Run the project's gates and report the failures. Only a run of all of them is proof."""
        if gate not in (names := ["all", *Gate]):
            raise BadInput(f"'{gate}' is not a gate.{suggestion(gate, names)}")
        return await self._gates.run(None if gate == "all" else Gate(gate))

    def add_task(
        self,
        id: Annotated[str, Field(description="One word, such as T7.")],
        description: str,
        touches: Touches = (),
        depends_on: DependsOn = (),
        verification: Annotated[str, Field(description="How to tell that it is done.")] = "",
    ) -> str:
        """Add a task to the plan."""
        return self._supervisor.add_task(id, description, touches, depends_on, verification)

    def edit_task(
        self,
        id: str,
        description: str | None = None,
        touches: list[str] | None = None,
        depends_on: list[str] | None = None,
        verification: str | None = None,
    ) -> str:
        """Replace the fields that are given. An empty list clears one."""
        given = {
            "description": description,
            "touches_files": touches,
            "depends_on": depends_on,
            "verification": verification,
        }
        if not (fields := {name: value for name, value in given.items() if value is not None}):
            raise BadInput("Nothing to change. Give description, touches or depends_on.")
        return self._supervisor.edit_task(id, **fields)

    def start_task(self, id: str) -> str:
        """Mark a task as running."""
        return self._supervisor.mark_task(id, TaskStatus.RUNNING)

    def finish_task(self, id: str, commit: str = "") -> str:
        """Mark a task as done, with the hash of the commit that holds it if there is one."""
        return self._supervisor.mark_task(id, TaskStatus.DONE, commit)

    def fail_task(self, id: str) -> str:
        """Mark a task as failed."""
        return self._supervisor.mark_task(id, TaskStatus.FAILED)

    def remove_task(self, id: str) -> str:
        """Remove a task of your own that no other depends on."""
        return self._supervisor.remove_task(id)

    def next_tasks(self, offset: Offset = 0) -> str:
        """The tasks that can all start now, without a conflict."""
        loop = self._loop()
        loop.require_not_stopped()
        tasks = list(Plan(loop).startable())
        return replies.page(tasks, replies.task_line, offset, "No task can start now.")

    def list_tasks(self, offset: Offset = 0) -> str:
        """Every task, with its status."""
        return replies.page(self._loop().tasks, replies.task_line, offset, "There are no tasks.")

    def add_issue(
        self,
        description: str,
        severity: Annotated[str, _one_of(IssueSeverity)] = "minor",
        location: Annotated[str, Field(description="file:line")] = "",
        evidence: str = "",
    ) -> str:
        """Report a problem that you found. verify reports the gates' failures itself."""
        level = IssueSeverity.parse(severity, "severity")
        return self._supervisor.add_issue(description, level, location, evidence)

    def list_issues(self, filter: str = "", offset: Offset = 0) -> str:
        """The issues. Filter by words, is:open, severity:critical, verdict:confirmed, file:api/."""
        issues = filter_issues(self._loop().issues, filter)
        return replies.page(issues, replies.issue_line, offset, "No issue matches.")

    def judge_issue(
        self, number: int, verdict: Annotated[str, _one_of(IssueVerdict)], reason: str = ""
    ) -> str:
        """Give an issue a verdict."""
        return self._supervisor.judge_issue(number, IssueVerdict.parse(verdict, "verdict"), reason)

    def mark_fixed(self, number: int, commit: str = "") -> str:
        """Mark an issue as fixed."""
        return self._supervisor.mark_issue(number, fixed=True, commit=commit)
