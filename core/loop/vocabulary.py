"""The words of the state file, with the other spellings whose meaning is plain."""

from enum import StrEnum
from operator import attrgetter
from typing import TYPE_CHECKING, Self

from loopdeck.core.errors import BadInput
from loopdeck.core.text import shorten, suggestion


class Word(StrEnum):
    """Reads regardless of case and separators, and sorts in the order of its definition."""

    if not TYPE_CHECKING:
        # Enum's own is two calls in Python, which were a third of the time to write a large loop.
        value = property(attrgetter("_value_"))

    @classmethod
    def _missing_(cls, value: object) -> Self | None:
        letters = "".join(filter(str.isalnum, str(value).lower()))
        for member in cls:
            if letters in member.spellings:
                return member
        return None

    @classmethod
    def parse(cls, text: str, noun: str) -> Self:
        try:
            return cls(text)
        except ValueError:
            hint = suggestion(text.lower(), cls) or f" Use one of: {', '.join(cls)}."
            raise BadInput(f"'{shorten(text, 40)}' is not a {noun}.{hint}") from None

    @property
    def spellings(self) -> tuple[str, ...]:
        """In lower case, without separators."""
        return self.value.replace("_", ""), *_SYNONYMS.get(self.name, ())

    @property
    def label(self) -> str:
        return self.value.replace("_", " ")

    @property
    def rank(self) -> int:
        return self._sort_order_  # type: ignore[attr-defined, no-any-return]

    def _rank_of(self, other: str) -> int:
        return (other if type(other) is type(self) else type(self)(other)).rank

    def __lt__(self, other: str) -> bool:
        return self.rank < self._rank_of(other)

    def __le__(self, other: str) -> bool:
        return self.rank <= self._rank_of(other)

    def __gt__(self, other: str) -> bool:
        return self.rank > self._rank_of(other)

    def __ge__(self, other: str) -> bool:
        return self.rank >= self._rank_of(other)


class LoopPhase(Word):
    DESIGN = "design"
    PLAN = "plan"
    IMPLEMENT = "implement"
    VERIFY = "verify"
    RE_VALIDATE = "re_validate"
    FIX = "fix"
    DONE = "done"

    @property
    def label(self) -> str:
        return self.value.title().replace("_", "")


class TaskStatus(Word):
    """Ordered by how far along a task is."""

    PENDING = "pending"
    RUNNING = "running"
    FAILED = "failed"
    DONE = "done"


class IssueSeverity(Word):
    NIT = "nit"
    MINOR = "minor"
    IMPORTANT = "important"
    CRITICAL = "critical"


class IssueVerdict(Word):
    CONFIRMED = "confirmed"
    FALSE_POSITIVE = "false_positive"
    DEFERRED = "deferred"
    NEEDS_CONTEXT = "needs_context"


_SYNONYMS = {
    "DESIGN": ("designing",),
    "PLAN": ("planning",),
    "IMPLEMENT": ("implementing", "implementation"),
    "VERIFY": ("verifying", "verification"),
    "RE_VALIDATE": ("revalidating", "revalidation"),
    "FIX": ("fixing",),
    "DONE": ("completed", "complete", "finished"),
    "PENDING": ("todo", "notstarted", "open", "queued"),
    "RUNNING": ("inprogress", "started", "active", "doing"),
    "FAILED": ("failure", "error"),
    "NIT": ("nitpick", "trivial", "info"),
    "MINOR": ("low", "medium", "warning"),
    "IMPORTANT": ("high", "major"),
    "CRITICAL": ("blocker",),
    "FALSE_POSITIVE": ("dismissed",),
}
