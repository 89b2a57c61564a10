"""Where a project is, and where loopdeck keeps each of its records."""

import os
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from loopdeck.core.errors import BadInput
from loopdeck.core.live.disk import JOURNAL, STOP_FLAG, STORE_NAME
from loopdeck.core.live.disk import STATE_NAME as STATE_NAME


@dataclass(frozen=True)
class Project:
    root: Path  # gates run here, and the paths in tasks and issues start here
    store: Path
    state: Path

    @classmethod
    def at(cls, root: Path) -> "Project":
        root = root.resolve()
        return cls(root, root / STORE_NAME, root / STORE_NAME / STATE_NAME)

    @classmethod
    def find(cls, start: Path, *, within_repository: bool = False) -> "Project":
        """The project of a state file, or the nearest one at or above a directory.

        With none above, it is the directory itself, where a loop may yet appear.
        """
        # The state file may be a link to the agent's own, so the name as given counts too.
        given, start = start.absolute(), Path(os.path.realpath(start))
        for path in (given, start):
            if path.name == STATE_NAME and path.parent.name == STORE_NAME:
                return cls.at(path.parent.parent)
        if start.is_file():
            return cls(start.parent, start.with_name(f".{start.name}{STORE_NAME}"), start)
        if not start.is_dir():
            raise BadInput(f"{start} does not exist. Give a project directory or a state file.")
        for directory in (start, *start.parents):
            if (directory / STORE_NAME).is_dir():
                return cls.at(directory)
            if within_repository and (directory / ".git").exists():
                break
        return cls.at(start)

    @property
    def state_name(self) -> str:
        """The state file as messages name it."""
        return str(self.state.relative_to(self.root))

    @property
    def settings(self) -> Path:
        return self.root / "loopdeck.toml"

    @property
    def stop_flag(self) -> Path:
        return self.store / STOP_FLAG

    @property
    def journal(self) -> Path:
        return self.store / JOURNAL

    @property
    def ledger(self) -> Path:
        return self.store / "ledger.jsonl"

    @property
    def archive(self) -> Path:
        return self.store / "archive"

    @property
    def processes(self) -> Path:
        return self.store / "processes"

    @property
    def onlookers(self) -> Path:
        return self.store / "onlookers"

    @property
    def runs(self) -> Path:
        return self.store / "runs"

    @property
    def run_history(self) -> Path:
        return self.store / "runs.json"

    def evidence(self, loop_id: str) -> Path:
        """The folder of what is kept in order to judge one loop."""
        return self.store / "evidence" / sha256(loop_id.encode(errors="replace")).hexdigest()[:16]

    def baseline(self, loop_id: str) -> Path:
        return self.evidence(loop_id) / "baseline.json"
