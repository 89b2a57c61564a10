"""A private index in which trees are put together, so that what the user staged stays as it is."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from loopdeck.agents.run.git.checkout import Checkout, entries, listed


class Draft(Checkout):
    def __init__(self, checkout: Checkout, scratch: Path) -> None:
        index = {"GIT_INDEX_FILE": str(scratch / "index")}
        super().__init__(checkout.top, checkout.variables | index)
        self.scratch = scratch

    def load(self, tree: str) -> None:
        self.git("read-tree", "--reset", tree)

    def unstaged(self) -> list[str]:
        return entries(self.git("ls-files", "-z", "--modified"))

    def untracked(self) -> list[str]:
        """Leaves out nested repositories, which git lists with a slash."""
        found = entries(self.git("ls-files", "-z", "--others", "--exclude-standard"))
        return [path for path in found if not path.endswith("/")]

    def stage(self, paths: Collection[str]) -> None:
        """Take these paths as they are on disk."""
        present = {path for path in paths if self._is_present(path)}
        if gone := set(paths) - present:
            self.git("update-index", "--force-remove", "-z", "--stdin", feed=listed(gone))
        if present:
            options = ("--add", "--remove", "--replace", "-z", "--stdin")
            self.git("update-index", *options, feed=listed(sorted(present)))

    def put(self, blobs: Mapping[str, str]) -> None:
        if blobs:
            lines = (f"{blob}\t{path}" for path, blob in blobs.items())
            self.git("update-index", "-z", "--index-info", feed=listed(lines))

    def write(self) -> str:
        return self.git("write-tree")

    def move_files(self, old: str, new: str) -> None:
        """Take the draft and the files from one tree to another. Stops short of losing an edit."""
        self.refresh()
        self.git("read-tree", "-m", "-u", "--no-recurse-submodules", old, new)

    def _is_present(self, path: str) -> bool:
        file = self.top / path
        if not os.path.lexists(file) or file.parent.resolve() != file.parent:
            return False
        return file.is_symlink() or not file.is_dir() or (file / ".git").exists()


@contextmanager
def drafting(checkout: Checkout, drafts: Path) -> Iterator[Draft]:
    """Starts as a copy of the checkout's index, whose timestamps spare reading every file."""
    drafts.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=drafts, ignore_cleanup_errors=True) as scratch:
        with suppress(FileNotFoundError):
            shutil.copy2(checkout.directory / "index", scratch)
        yield Draft(checkout, Path(scratch))
