"""A check that is about to run, as the readers' `instrument` hooks see and change it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Launch:
    command: str
    environment: Mapping[str, str]
    root: Path
    scratch: Path

    def with_variables(self, **variables: str) -> "Launch":
        return replace(self, environment={**self.environment, **variables})
