"""Snapshots of a tree's content, and the files that differ from one.

With git, a snapshot is a commit plus the files that differ from it, so a look costs about one
`git status`. Without git, it lists every file.
"""

import os
from collections.abc import Iterator, Set
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from loopdeck.core.errors import Refused
from loopdeck.core.project import Project
from loopdeck.core.tree.git import Git, GitFailed, Status
from loopdeck.core.tree.hashing import Hasher
from loopdeck.core.tree.noise import Noise
from loopdeck.core.tree.walk import walk

MOST_FILES = 200_000  # that git does not vouch for


class Checkout(NamedTuple):
    branch: str
    commit: str
    dirty: int  # files

    def describe(self) -> str:
        """`main 3f2a1c9 +3`."""
        parts = (self.branch, self.commit[:7], f"+{self.dirty:,}" if self.dirty else "")
        return " ".join(filter(None, parts))


@dataclass(frozen=True)
class Snapshot:
    commit: str | None  # None without git
    files: dict[str, str]  # each file's blob, where the commit does not tell it
    nested: dict[str, "Snapshot"]
    stats: dict[str, str]  # spares the next process from reading unchanged files

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Snapshot":
        nested = {path: cls.from_json(inner) for path, inner in data["nested"].items()}
        return cls(data["commit"], dict(data["files"]), nested, dict(data["stats"]))


@dataclass(frozen=True)
class Look:
    """A tree at one moment."""

    tree: "Tree"
    snapshot: Snapshot
    status: Status | None = None
    nested: dict[str, "Look"] = field(default_factory=dict)
    no_git: str = ""  # why not, if there is a repository all the same

    @property
    def checkout(self) -> Checkout | None:
        if self.status is None:
            return None
        dirty = len(self.status.changed.keys() & self.snapshot.files.keys())
        return Checkout(self.status.branch, self.status.commit, dirty)

    def paths(self) -> Iterator[str]:
        """Every file that is content."""
        files = self.snapshot.files
        yield from (path for path, blob in files.items() if blob)
        if self.status:
            yield from (path for path in self.status.tracked() if path not in files)
        for folder, look in self.nested.items():
            yield from (f"{folder}/{path}" for path in look.paths())

    def changes_since(self, old: Snapshot) -> list[str]:
        """The files whose content is not as it was. Raises `Refused` if there is no telling."""
        if old.commit is None:
            now = self.tree.look(with_git=False).snapshot if self.status else self.snapshot
            return sorted({path for path, blob in old.files.items() ^ now.files.items() if blob})
        changed = list(self._changes_in_git(old))
        for folder in old.nested.keys() | self.nested.keys():
            if folder in old.nested and folder in self.nested:
                inner = self.nested[folder].changes_since(old.nested[folder])
                changed += (f"{folder}/{path}" for path in inner)
            else:
                changed.append(folder)
        return sorted(changed)

    def _changes_in_git(self, old: Snapshot) -> Iterator[str]:
        git, status = Git.around(self.tree.root), self.status
        if git is None or status is None:
            raise Refused(f"git cannot be used now: {self.no_git or 'the repository is gone'}")
        try:
            committed = git.differences(old.commit or "", status.commit)
        except GitFailed as error:
            raise Refused(f"git cannot compare with the earlier commit: {error}") from None
        before = status.unwatched | status.changed | committed
        noise = Noise(self.tree.root)
        for path in old.files.keys() | self.snapshot.files.keys() | committed.keys():
            was = old.files.get(path, before.get(path, ""))
            if self.tree.is_ours(path) or (not was and path in noise):
                continue
            if was != self.tree.hasher.blob(path, _algorithm(status)):
                yield path


class Tree:
    def __init__(
        self, root: str, ours: Set[str] = frozenset(), always: Set[str] = frozenset()
    ) -> None:
        self.root = root
        self.hasher = Hasher(root)
        self._ours, self._always = ours, always
        self._nested: dict[str, Tree] = {}

    @classmethod
    def of(cls, project: Project) -> "Tree":
        states = {project.state, project.state.resolve()}
        ours = {os.path.relpath(path, project.root) for path in states}
        # The settings choose the gates, so they count even where git ignores them.
        return cls(str(project.root), ours, always={project.settings.name})

    def is_ours(self, path: str) -> bool:
        return path in self._ours or path.partition("/")[0].endswith(".loopdeck")

    def learn(self, snapshot: Snapshot) -> None:
        """Take over what an earlier process has read."""
        known = {path: (seen, snapshot.files[path]) for path, seen in snapshot.stats.items()}
        self.hasher.known = known | self.hasher.known

    def look(self, *, with_git: bool = True) -> Look:
        no_git = ""
        if with_git and (git := Git.around(self.root)):
            try:
                return self._look_with(git.status())
            except GitFailed as error:
                no_git = str(error)
        paths = set(islice(walk(self.root), MOST_FILES + 1))
        return Look(self, self._snapshot(None, paths, "sha1", {}), no_git=no_git)

    def _look_with(self, status: Status) -> Look:
        noise, nested = Noise(self.root), {}
        for folder in status.repositories:
            inner = os.path.join(self.root, folder)
            if os.path.exists(os.path.join(inner, ".git")) and f"{folder}/x" not in noise:
                nested[folder] = self._nested.setdefault(folder, Tree(inner)).look()
        paths = {path for path, blob in status.changed.items() if blob or path not in noise}
        paths |= status.unwatched.keys()
        snapshots = {folder: look.snapshot for folder, look in nested.items()}
        snapshot = self._snapshot(status.commit, paths, _algorithm(status), snapshots)
        return Look(self, snapshot, status, nested)

    def _snapshot(
        self, commit: str | None, paths: set[str], algorithm: str, nested: dict[str, Snapshot]
    ) -> Snapshot:
        if len(paths) > MOST_FILES:
            raise Refused(
                f"The project has over {MOST_FILES:,} files that are not committed, too many to "
                "follow. List what is not source in .gitignore."
            )
        paths = {path for path in paths if not self.is_ours(path)} | self._always
        files = {path: self.hasher.blob(path, algorithm) for path in paths}
        known = self.hasher.known = {p: k for p, k in self.hasher.known.items() if files.get(p)}
        return Snapshot(commit, files, nested, {path: seen for path, (seen, _) in known.items()})

    def git_directory(self) -> str | None:
        with suppress(GitFailed):
            return git.directory() if (git := Git.around(self.root)) else None
        return None


def _algorithm(status: Status) -> str:
    return "sha256" if len(status.commit) == 64 else "sha1"
