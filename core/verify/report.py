"""What a check's output says, in one form for every tool."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from loopdeck.core.text import shorten
from loopdeck.core.verify.gates import Gate


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"  # also "expected to fail", "todo" and "ignored"


@dataclass(frozen=True)
class Finding:
    """One failure. `(test)`, or else `(path, code, message)`, is the same from run to run."""

    message: str  # one line, with no place in it
    path: str = ""  # relative to the project's root if it is inside, with forward slashes
    line: int | None = None
    evidence: str = ""
    code: str = ""  # the rule or the error's code: F401, TS2322, E0308
    test: str = ""  # the id of the failing test, as in `Report.tests`
    name: str = ""  # that test's short name, for people: test_refill

    @property
    def location(self) -> str:
        return f"{self.path}:{self.line}" if self.path and self.line else self.path

    @property
    def headline(self) -> str:
        if test := self.name or self.test:
            return shorten(f"{test}: {self.message}", 300)
        if self.code[-1:].isdigit():  # F401 leads, as its tool has it; no-undef follows
            return shorten(f"{self.code} {self.message}", 300)
        return shorten(self.message, 260) + (f" [{self.code}]" if self.code else "")


@dataclass(frozen=True)
class Counts:
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    @property
    def ran(self) -> int:
        return self.passed + self.failed


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...] = ()
    counts: Counts | None = None  # None unless a test runner was understood
    tests: dict[str, Outcome] = field(default_factory=dict)  # by id; all that the output names
    names_all_tests: bool = False  # else the output counts some tests without naming them
    # False if the tool gave up early (a collection error, fail-fast, a crash, a log that was cut),
    # so that a failure or a test which is absent may only not have been reached.
    complete: bool = True


@dataclass(frozen=True)
class Output:
    """What a check left behind."""

    gate: Gate
    command: str
    status: int | None  # None after a timeout
    text: str  # the log, without control sequences
    truncated: bool  # the log has lost its start
    root: Path  # the project's, where the command ran
    scratch: Path  # an empty folder of this check's own, for machine-readable output
    started: float  # seconds since the epoch: report files older than this are another run's
