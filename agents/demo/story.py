"""The agent's script, read from `script/`."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, ConfigDict

from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict, LoopPhase


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Edit(Part):
    path: str
    why: str
    old: str = ""  # empty to create the file
    new: str


class Job(Part):
    """A task's work. It goes by its description, since the operator may have taken any id."""

    description: str
    needs: tuple[str, ...] = ()
    verification: str = ""
    edits: tuple[Edit, ...]

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(edit.path for edit in self.edits))


class Finding(Job):
    phase: LoopPhase
    severity: IssueSeverity
    evidence: str
    verdict: IssueVerdict
    reason: str


class Story(Part):
    goal: str
    design: tuple[str, ...]
    tasks: tuple[Job, ...]
    repair: Edit
    findings: tuple[Finding, ...]

    def job(self, description: str) -> Job:
        scripted = (job for job in self.tasks if job.description == description)
        return next(scripted, None) or _noting(description)

    def finding(self, description: str) -> Finding | None:
        return next((found for found in self.findings if found.description == description), None)

    def for_goal(self, goal: str) -> "Story":
        """A loop that the operator began gets a short story, about writing its goal down."""
        if goal == self.goal:
            return self
        design = ("this goal is not in my script, so I can only write it down",)
        tasks = (_noting(f"Write down the goal: {goal}"),)
        return self.model_copy(update={"design": design, "tasks": tasks, "findings": ()})


def read_script(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "script" / f"{name}.toml").read_text("utf-8"))


@cache
def load_story() -> Story:
    return Story.model_validate(read_script("plan") | read_script("review"))


def _noting(description: str) -> Job:
    """All that a script can honestly do about work that it does not know."""
    name = "-".join(re.findall(r"[a-z0-9]+", description[:60].lower())) or "task"
    text = f"# {description}\n\nThe demo's agent is scripted. It noted this, and did no more.\n"
    edit = Edit(path=f"notes/{name}.md", why="not in my script, so only noted", new=text)
    return Job(description=description, edits=(edit,))
