"""What all the benches of a run share: the main checkout, the record and the lock on both."""

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path

from loopdeck.agents.run.git import names
from loopdeck.agents.run.git.checkout import Checkout, State
from loopdeck.agents.run.git.draft import Draft, drafting
from loopdeck.agents.run.git.record import Record
from loopdeck.core import text
from loopdeck.core.errors import Refused
from loopdeck.core.live.disk import put
from loopdeck.core.project import Project
from loopdeck.core.store.files import prepare_store
from loopdeck.core.tree.git import top_of
from loopdeck.core.tree.noise import Noise

_PULSE_SLACK = 2  # seconds


def among(paths: Iterable[str]) -> Callable[[str], bool]:
    """A test for being one of these paths, or in one of those that end in a slash."""
    known = set(paths)

    def is_known(path: str) -> bool:
        if path in known:
            return True
        while path and f"{path}/" not in known:
            path = path.rpartition("/")[0]
        return bool(path)

    return is_known


class Site:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.lock = threading.RLock()
        self.cancel = threading.Event()
        self.drafts = project.store / "drafts"
        self._record_file = project.store / "branch.json"
        self._pulse_file = project.store / "branch.pulse"

    @cached_property
    def main(self) -> Checkout:
        if not (top := top_of(str(self.project.root))):
            raise Refused(
                "A run commits its work, and this is not a git repository.\n"
                "Run `git init` and make a first commit."
            )
        return Checkout(Path(top))

    @cached_property
    def record(self) -> Record:
        return Record.read(self._record_file)

    @property
    def subfolder(self) -> Path:
        return self.project.root.relative_to(self.main.top)

    def save(self) -> None:
        prepare_store(self.project)
        put(str(self._record_file), self.record)

    def pulse(self) -> None:
        with suppress(OSError):  # a missed pulse only leaves more files to the user
            self._pulse_file.touch()

    def silent_since(self) -> float:
        """What happened after this moment was not the doing of the last run."""
        try:
            return self._pulse_file.stat().st_mtime + _PULSE_SLACK
        except OSError:
            return 0

    def touched_since_pulse(self, paths: Iterable[str]) -> set[str]:
        return self.touched_since(self.silent_since(), paths)

    def touched_since(self, moment: float, paths: Iterable[str]) -> set[str]:
        touched = set()
        for path in paths:
            with suppress(OSError):
                # Unlike the modification time, this is not carried over by `mv` or `cp -p`.
                if (self.main.top / path).lstat().st_ctime > moment:
                    touched.add(path)
        return touched

    def draft(self, checkout: Checkout | None = None) -> AbstractContextManager[Draft]:
        return drafting(checkout or self.main, self.drafts)

    def state_on_branch(self) -> State:
        self.main.refuse_if_midway()
        state, branch = self.main.state(), self.record.branch
        if state.branch != branch:
            raise Refused(
                f"The checkout was switched from {branch} to {state.branch or 'a detached HEAD'}."
                f"\nRun `git switch {branch}`, then run again."
            )
        return state

    def noise(self, top: Path) -> Callable[[str], bool]:
        """The names of the folders above the project's root say nothing about its files."""
        prefix = f"{self.subfolder}/"
        inside, outside = Noise(str(top / prefix)), Noise(str(top))
        return lambda path: (
            path.removeprefix(prefix) in inside if path.startswith(prefix) else path in outside
        )

    def from_root(self, paths: Iterable[str]) -> list[str]:
        return sorted(os.path.relpath(self.main.top / path, self.project.root) for path in paths)

    def mention(self, paths: Iterable[str]) -> str:
        return text.printable(text.some(self.from_root(paths)))

    def trailer(self, key: str) -> str:
        return names.trailer(self.record.loop_id, key)

    def keep(self, key: str, tree: str, parent: str) -> str:
        """Put work on a new side branch."""
        commit = self.main.snapshot(tree, parent, f"Keep the unmerged work of {key}\n")
        name = names.new_branch(self.main, f"{self.record.branch}-kept-{names.slug(key)}")
        self.main.git("update-ref", f"refs/heads/{name}", commit, "")
        return name

    def fold(self, state: State, start: str) -> None:
        """Undo the agent's own commits. Their content stays in the index and the files."""
        if state.commit != start:
            reference, reason = f"refs/heads/{self.record.branch}", "loopdeck: fold commits"
            self.main.git("update-ref", "-m", reason, reference, start, state.commit)
