"""What loopdeck keeps about one loop in order to judge it. Written under the store's lock."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from loopdeck.core.project import Project
from loopdeck.core.store import files
from loopdeck.core.tree.content import Snapshot

Loaded = TypeVar("Loaded")

_MOST_LOOPS = 3


@dataclass
class Baseline:
    """The tree and its tests when the loop began, or when alerts were last accepted."""

    snapshot: Snapshot
    tests: dict[str, Any]  # by file


@dataclass
class Approvals:
    definitions: dict[str, list[str]] = field(default_factory=dict)  # what may define each gate
    accepted: list[str] = field(default_factory=list)  # the alerts that the operator accepted


@dataclass
class FailingTest:
    name: str
    path: str
    content: int  # that of the run in which it last failed
    ran: int  # how many tests ran beside it
    lapse: str = ""  # "vanished" or "skipped", while it is not being run

    @property
    def own_name(self) -> str:
        """As its source has it: without parameters."""
        return self.name.partition("[")[0]


@dataclass
class TestHistory:
    __test__ = False  # the name would make pytest collect it

    failing: dict[str, FailingTest] = field(default_factory=dict)  # by id
    known: list[str] = field(default_factory=list)  # the ids in the last complete run
    most: int = 0  # tests that ran, in any complete run
    last: int = 0  # and in the last


@dataclass
class Tracked:
    """The issue that stands for a failure."""

    number: int
    description: str
    source: str  # the line that it was on, to tell alike failures of one file apart


class Evidence:
    def __init__(self, project: Project, loop_id: str) -> None:
        self.folder = project.evidence(loop_id)
        self._baseline = project.baseline(loop_id)

    def has_baseline(self) -> bool:
        return self._baseline.exists()

    def signatures(self) -> list[files.Signature]:
        """Changes when anything that alerts rest on does. The baseline's comes first."""
        names = ("baseline", "approvals", "tests")
        return [files.signature(self.folder / f"{name}.json") for name in names]

    def _is_damaged(self, name: str) -> bool:
        path = self.folder / f"{name}.json"
        return name != "issues" and path.exists() and not files.read_sealed(path)

    def is_damaged(self, baseline: Baseline | None) -> bool:
        """`baseline` is what was read, which may be too large to read again."""
        names = ("approvals", "tests") if baseline else ("baseline",)
        return any(map(self._is_damaged, names))

    def baseline(self) -> Baseline | None:
        def build(data: Any) -> Baseline:
            return Baseline(Snapshot.from_json(data["snapshot"]), dict(data["tests"]))

        return load_json(self._baseline, build)

    def approvals(self) -> Approvals:
        return load_json(self.folder / "approvals.json", lambda d: Approvals(**d)) or Approvals()

    def tests(self) -> TestHistory:
        def build(data: Any) -> TestHistory:
            failing = {id: FailingTest(**test) for id, test in data["failing"].items()}
            return TestHistory(**{**data, "failing": failing})

        return load_json(self.folder / "tests.json", build) or TestHistory()

    def issues(self) -> dict[str, list[Tracked]]:
        def build(data: Any) -> dict[str, list[Tracked]]:
            return {key: [Tracked(**entry) for entry in group] for key, group in data.items()}

        return load_json(self.folder / "issues.json", build) or {}

    def save(self, **parts: object) -> None:
        if not self.folder.exists():
            older = sorted(self.folder.parent.glob("*"), key=lambda folder: folder.stat().st_mtime)
            for folder in older[: 1 - _MOST_LOOPS]:
                shutil.rmtree(folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
        for name, part in parts.items():
            if "baseline" in parts or not self._is_damaged(name):  # it stays until it is accepted
                save_json(self.folder / f"{name}.json", part)


def save_json(path: Path, value: object) -> None:
    files.seal(path, json.dumps(value, default=vars).encode())


def load_json(path: Path, build: Callable[[Any], Loaded]) -> Loaded | None:
    """None if the file is absent, or is not as loopdeck wrote it."""
    data = files.read_sealed(path)
    try:
        return build(json.loads(data)) if data else None
    except (ValueError, TypeError, LookupError, AttributeError):
        return None
