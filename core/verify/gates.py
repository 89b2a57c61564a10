"""The four gates, and the commands that make them up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum


class Gate(StrEnum):
    BUILD = "build"
    TYPE_CHECK = "type_check"
    LINT = "lint"
    TESTS = "tests"

    @property
    def label(self) -> str:
        return self.value.replace("_", " ")


@dataclass(frozen=True)
class Check:
    """One command of a gate. A project with two stacks has two checks in some gates."""

    gate: Gate
    command: str  # for `sh -c`, in the project's root
    origin: str  # why it was chosen, for people: "loopdeck.toml", "package.json has a test script"


@dataclass(frozen=True)
class GatePlan:
    """What a verification of a project would run. A gate with no check is not set up."""

    checks: tuple[Check, ...] = ()
    timeout: float = 600  # seconds, for each check
    environment: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
