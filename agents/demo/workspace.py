"""The scratch project's files. They alone say how far the work has come."""

from pathlib import Path

from loopdeck.agents.demo.story import Edit, Job
from loopdeck.core.store import files
from loopdeck.core.tree.content import Tree


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root

    def is_due(self, edit: Edit) -> bool:
        """Whether the edit is still to be made, and can be."""
        if not edit.old:
            return not (self.root / edit.path).exists()
        text = self._read(edit.path)
        return edit.old in text and edit.new not in text

    def due(self, job: Job) -> list[Edit]:
        return list(filter(self.is_due, job.edits))

    def apply(self, edit: Edit) -> None:
        text = self._read(edit.path).replace(edit.old, edit.new, 1) if edit.old else edit.new
        path = self.root / edit.path
        path.parent.mkdir(exist_ok=True)
        files.replace(path, text.encode(errors="replace"))  # a stop must not leave half a file

    def location(self, edit: Edit) -> str:
        """Where an edit that is due applies, as `file:line`."""
        line = self._read(edit.path).partition(edit.old)[0].count("\n") + 1
        return f"{edit.path}:{line}"

    def fingerprint(self) -> object:
        return Tree(str(self.root)).look(with_git=False).snapshot.files

    def _read(self, path: str) -> str:
        return (files.read_if_present(self.root / path) or b"").decode(errors="replace")
