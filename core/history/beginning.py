"""How things stood when a loop began."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from loopdeck.core.errors import Refused
from loopdeck.core.project import Project
from loopdeck.core.tree.content import Snapshot, Tree
from loopdeck.core.tree.git import top_of
from loopdeck.core.verify.evidence import Evidence, load_json


@dataclass(frozen=True)
class Beginning:
    tree: Snapshot | None = None  # None if unknown, or without git
    prompt: str = ""  # a private goal: tasks may still repeat it once the loop has been named
    late: bool = False  # the tree is known only from when alerts were last accepted

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Beginning":
        tree = data["tree"] and Snapshot.from_json(data["tree"])
        return cls(tree, str(data["prompt"]), bool(data["late"]))


def keep_beginning(project: Project, loop_id: str, prompt: str) -> None:
    """The alerts' baseline would not do, since accepting them moves it. Needs the store's lock."""
    tree = None
    if top_of(str(project.root)):
        with suppress(Refused):  # too large to follow
            tree = _in_git(Tree.of(project).look().snapshot)
    if tree or prompt:
        Evidence(project, loop_id).save(beginning=Beginning(tree, prompt))


def beginning_of(project: Project, loop_id: str) -> Beginning:
    """A loop that an agent wrote into the file begins where loopdeck first saw it."""
    evidence = Evidence(project, loop_id)
    if kept := load_json(evidence.folder / "beginning.json", Beginning.from_json):
        return kept
    baseline = evidence.baseline()
    tree = _in_git(baseline.snapshot) if baseline else None
    return Beginning(tree, late=bool(evidence.approvals().accepted))


def _in_git(snapshot: Snapshot) -> Snapshot | None:
    return None if snapshot.commit is None else snapshot
