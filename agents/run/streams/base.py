"""What the driver asks of an agent's CLI, and what it learns from the output."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from loopdeck.core.drive.state import Denial, Usage
from loopdeck.core.project import Project


@dataclass(frozen=True)
class Request:
    """One turn. Its prompt comes on stdin, and it starts a conversation of its own."""

    project: Project
    folder: Path  # where the agent works: the project's root, or a worktree below it
    edits: bool  # False for Design, Plan, the review and the verdicts
    gates: Sequence[str]  # the commands that the agent may run
    budget_usd: float  # what is left of the limit
    arguments: Sequence[str]  # the user's own for the CLI; or else the whole command


class Stream:
    """One turn of one CLI. The attributes hold what has been learned so far."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.usage = Usage()
        self.denials: list[Denial] = []
        self.answer = ""  # the agent's last message
        self.error = ""  # why the turn failed, if the CLI says so, whatever its exit status
        self.limited = False  # a rate limit is holding the turn up, or has ended it
        self.limited_until: float | None = None  # if the CLI says

    def command(self) -> list[str]:
        raise NotImplementedError

    def environment(self) -> dict[str, str]:
        """Variables to add."""
        return {}

    def read(self, line: str) -> Iterable[str]:
        """Take in a line of stdout. Gives lines for a person to read. Never raises."""
        raise NotImplementedError

    def read_error(self, line: str) -> Iterable[str]:
        """The same for a line of stderr."""
        return [line]

    def finish(self, status: int) -> None:
        """The process has exited by itself, and all its output has been read."""
