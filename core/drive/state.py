"""`.loopdeck/drive.json`: what `loopdeck run` is doing. Only its driver writes there.

It is called a drive, since a run is one of the gates.
"""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from loopdeck.core.live.disk import DAMAGE
from loopdeck.core.project import Project
from loopdeck.core.store import files

Wait = Literal["approval", "context", "rate_limit"]
Ending = Literal["done", "handoff", "stopped", "interrupted"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Usage(_Frozen):
    tokens_in: int = 0  # with those read from a cache
    tokens_out: int = 0
    cost_usd: float | None = None  # None where the CLI reports none

    def __add__(self, other: "Usage") -> "Usage":
        costs = [usage.cost_usd for usage in (self, other) if usage.cost_usd is not None]
        return Usage(
            tokens_in=self.tokens_in + other.tokens_in,
            tokens_out=self.tokens_out + other.tokens_out,
            cost_usd=sum(costs) if costs else None,
        )

    def __sub__(self, other: "Usage") -> "Usage":
        cost = other.cost_usd and -other.cost_usd
        return self + Usage(tokens_in=-other.tokens_in, tokens_out=-other.tokens_out, cost_usd=cost)

    def describe(self) -> str:
        """`12.3k tokens · $0.41`, or nothing."""
        tokens = self.tokens_in + self.tokens_out
        size, unit = (1e6, "M") if tokens >= 999_950 else (1e3, "k")
        amount = f"{tokens / size:.1f}{unit}" if tokens >= 1000 else str(tokens)
        cost = f"${self.cost_usd:.2f}" if self.cost_usd else ""
        return " · ".join(filter(None, (f"{amount} tokens" * bool(tokens), cost)))


class AgentTurn(_Frozen):
    """One start of the agent, with one prompt."""

    number: int
    subject: str  # `design`, `T3`, `fix #2`
    task: str = ""  # its id, if the turn is for one
    agent: str = ""  # as the header names it
    started: float = 0
    ended: float | None = None
    result: str = ""  # why it failed or was cut short
    usage: Usage = Field(default_factory=Usage)
    last_line: str = ""
    mark: int = 0  # that its processes carry


class Denial(_Frozen):
    tool: str
    way_to_allow: str


class Drive(_Frozen):
    loop: str = ""
    agent: str = ""
    branch: str = ""
    base: str = ""  # the commit that the branch began at
    turns: tuple[AgentTurn, ...] = ()  # the latest, oldest first
    usage: Usage = Field(default_factory=Usage)  # of the whole loop
    by_task: dict[str, Usage] = {}
    denials: tuple[Denial, ...] = ()
    waiting: Wait | None = None
    until: float = 0  # when a rate limit ends
    ending: Ending | None = None  # None while the driver is alive
    design: str = ""  # the agent's note
    reviewed: str = ""  # the last commit that a review has seen
    fixes: dict[int, str] = {}  # commits by issue, until the gates have shown it fixed

    def encode(self) -> bytes:
        return json.dumps(self.model_dump()).encode()  # pydantic would refuse a lone surrogate

    @property
    def running_turns(self) -> list[AgentTurn]:
        return [] if self.ending else [turn for turn in self.turns if turn.ended is None]


def drive_path(project: Project) -> Path:
    return project.store / "drive.json"


def drive_lock(project: Project) -> Path:
    return project.store / "drive.lock"


def prompt_path(project: Project, number: int) -> Path:
    return project.store / "turns" / f"{number}.prompt.md"


def output_path(project: Project, number: int) -> Path:
    return project.store / "turns" / f"{number}.log"


def is_driven(project: Project) -> bool:
    return files.is_locked(drive_lock(project))


def read_drive(project: Project) -> Drive | None:
    """As written, even if its driver has been killed."""
    data = files.read_if_present(drive_path(project))
    try:
        return Drive.model_validate(json.loads(data)) if data else None
    except DAMAGE:
        return None


def load_drive(project: Project, loop_id: str) -> Drive | None:
    """That loop's drive. One whose driver has been killed is shown as interrupted."""
    alive, drive = is_driven(project), read_drive(project)
    if drive is None or drive.loop != loop_id:
        return None
    if drive.ending or alive or is_driven(project):
        return drive
    return drive.model_copy(update={"ending": "interrupted", "waiting": None})
