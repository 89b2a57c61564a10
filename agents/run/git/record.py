"""What a run must remember about git in order to carry on after `kill -9`."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from loopdeck.core.errors import Refused
from loopdeck.core.live.disk import DAMAGE, read_if_present


@dataclass
class Entry:
    """An unfinished bench."""

    key: str
    start: str  # the commit that its work is measured from
    worktree: str = ""  # the folder's name; empty for the main checkout
    ready: bool = True  # false while the worktree is being made
    theirs: list[str] = field(default_factory=list)  # the user's untracked and ignored paths
    edits: dict[str, str] = field(default_factory=dict)  # the user's uncommitted blobs


@dataclass
class Landing:
    """A commit that is being made in the main checkout."""

    key: str
    parent: str
    tree: str
    paths: list[str]  # in which the tree differs from the parent
    theirs: list[str]  # what must stay out of it, whatever a hook adds


@dataclass
class Record:
    loop_id: str = ""
    branch: str = ""
    base: str = ""
    benches: dict[str, Entry] = field(default_factory=dict)
    landing: Landing | None = None
    spent: list[str] = field(default_factory=list)  # worktrees that are still to be removed

    @classmethod
    def read(cls, path: Path) -> "Record":
        if (data := read_if_present(path)) is None:
            return cls()
        try:
            fields = json.loads(data)
            benches = {key: Entry(**entry) for key, entry in fields.pop("benches").items()}
            landing = fields.pop("landing")
            return cls(**fields, benches=benches, landing=Landing(**landing) if landing else None)
        except DAMAGE as error:
            raise Refused(f"{path} is damaged. Delete it to start on a new branch.") from error

    @property
    def in_main(self) -> Entry | None:
        """The bench that is the main checkout."""
        return next((entry for entry in self.benches.values() if not entry.worktree), None)
