"""A checkout in which one piece of work is done, until it is committed or set aside."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from loopdeck.agents.run.git import worktrees
from loopdeck.agents.run.git.checkout import Change, State
from loopdeck.agents.run.git.draft import Draft
from loopdeck.agents.run.git.errors import Collided
from loopdeck.agents.run.git.landing import land
from loopdeck.agents.run.git.merging import in_the_way, merge
from loopdeck.agents.run.git.record import Entry, Landing
from loopdeck.agents.run.git.site import Site, among
from loopdeck.core.errors import Refused


class _Work(NamedTuple):
    tree: str
    changes: dict[str, Change]  # since the bench's start
    left_out: Collection[str]  # in the checkout's index, though no part of the work


def open_in_main(site: Site, key: str, *, with_edits: bool = False) -> Entry:
    """Note what is the user's. `with_edits`, changes to tracked files are part of the work."""
    with site.lock:
        if other := site.record.in_main:
            raise Refused(f"The checkout holds the unfinished work of {other.key}.")
        state = site.state_on_branch()
        entry = Entry(key, state.commit, theirs=state.untracked + state.ignored)
        if state.edited and not with_edits:
            with site.draft() as draft:
                draft.stage(state.edited)
                edits = draft.changes(state.commit, draft.write())
            entry.edits = {path: change.new for path, change in edits.items()}
        site.record.benches[key] = entry
        site.save()
        return entry


class Bench:
    def __init__(self, site: Site, entry: Entry) -> None:
        self._site = site
        self._entry = entry
        self._top = worktrees.top(site, entry)
        self.key = entry.key
        self.apart = bool(entry.worktree)
        self.folder = self._top / site.subfolder

    def commit(self, message: str) -> str | None:
        """Make all the work one commit on the run's branch. None if nothing changed.

        `Collided` closes the bench. After `Rejected` or `Refused` it is open, with its work.
        """
        self._refuse_if_closed()
        work = self._work_apart() if self.apart else None  # needs no lock
        with self._closing():
            landing = self._merged(work) if work else self._in_place()
            if landing:
                return land(self._site, landing, message)
            worktrees.close(self._site, self._entry)
            return None

    def set_aside(self) -> str | None:
        """Move the work to a side branch and return its name. None if nothing changed."""
        site, entry = self._site, self._entry
        self._refuse_if_closed()
        with self._closing():
            kept = None
            if not self.apart:
                kept = self._clear_main()
            elif self._top.is_dir() and (work := self._work_apart()).changes:
                kept = site.keep(self.key, work.tree, entry.start)
            worktrees.close(site, entry)
            return kept

    @contextmanager
    def _closing(self) -> Iterator[None]:
        try:
            with self._site.lock:
                yield
        finally:
            worktrees.sweep(self._site, self._entry.worktree)

    def _refuse_if_closed(self) -> None:
        if self._site.record.benches.get(self.key) is not self._entry:
            raise Refused(f"The work of {self.key} is already committed or set aside.")

    def _gather(self, draft: Draft) -> _Work:
        """The files as they are, whatever the agent staged or committed, less the user's."""
        entry = self._entry
        is_theirs, is_noise = among(entry.theirs), self._site.noise(self._top)
        # The user's files are not even read, so no secret gets into the object store.
        new = [path for path in draft.untracked() if not (is_theirs(path) or is_noise(path))]
        draft.stage([*draft.unstaged(), *new])
        tree = draft.write()
        changes = draft.changes(entry.start, tree)
        left_out = {
            path: change.old
            for path, change in changes.items()
            if entry.edits.get(path) == change.new
            or (change.is_new and (is_theirs(path) or is_noise(path)))
        }
        if left_out:
            draft.put(left_out)
            tree = draft.write()
        own = {path: change for path, change in changes.items() if path not in left_out}
        return _Work(tree, own, left_out)

    def _work_apart(self) -> _Work:
        checkout = worktrees.checkout(self._site, self._entry)
        with self._site.draft(checkout) as draft:
            if checkout.variables:  # it borrows the main checkout's index
                draft.load(self._entry.start)
            draft.refresh()  # or each step would read every file as young as the index
            return self._gather(draft)

    def _unwind(self, state: State, work: _Work) -> None:
        """Take back what the agent did to the main checkout's branch and index."""
        site, entry = self._site, self._entry
        site.fold(state, entry.start)
        site.main.unstage({*work.left_out, *state.edited} - {*entry.edits, *work.changes})

    def _in_place(self) -> Landing | None:
        site, entry = self._site, self._entry
        state = site.state_on_branch()
        with site.draft() as draft:
            work = self._gather(draft)
        self._unwind(state, work)
        if shared := work.changes.keys() & entry.edits:
            raise Refused(
                f"The agent changed {site.mention(shared)} on top of your uncommitted edits.\n"
                "Commit or revert that yourself, then run again."
            )
        if not work.changes:
            return None
        theirs = [*entry.theirs, *entry.edits]
        return Landing(self.key, entry.start, work.tree, list(work.changes), theirs)

    def _merged(self, work: _Work) -> Landing | None:
        site, entry = self._site, self._entry
        if not work.changes:
            return None
        state = site.state_on_branch()
        if (in_main := site.record.in_main) and in_main.start != state.commit:
            site.fold(state, in_main.start)
            state = site.main.state()
        tree, conflicts = merge(site, entry.start, state.commit, work.tree)
        if conflicts:
            kept = site.keep(self.key, work.tree, entry.start)
            worktrees.close(site, entry)
            raise Collided(site.from_root(conflicts), kept)
        if not (changes := site.main.changes(state.commit, tree)):
            return None
        if blocking := in_the_way(site.main.top, state, changes):
            raise Refused(
                f"The work of {self.key} would overwrite your uncommitted "
                f"{site.mention(blocking)}.\nMove or commit that, then run again. The work is kept."
            )
        theirs = state.edited + state.untracked + state.ignored
        return Landing(self.key, state.commit, tree, list(changes), theirs)

    def _clear_main(self) -> str | None:
        site, entry = self._site, self._entry
        state = site.state_on_branch()
        with site.draft() as draft:
            work = self._gather(draft)
            kept = site.keep(self.key, work.tree, entry.start) if work.changes else None
            self._unwind(state, work)
            if kept:
                with site.draft() as found:
                    found.load(entry.start)
                    found.put({p: blob for p, blob in entry.edits.items() if p in work.changes})
                    draft.move_files(work.tree, found.write())
                site.main.unstage(work.changes)
        return kept
