"""Merges a worktree's work with the branch, in git's object store alone."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from loopdeck.agents.run.git.checkout import Change, State, entries
from loopdeck.agents.run.git.site import Site


def merge(site: Site, start: str, head: str, tree: str) -> tuple[str, list[str]]:
    """The merged tree, or else the files in conflict."""
    if head == start:
        return tree, []
    work = site.main.snapshot(tree, start, "Work to merge\n")
    options = ("--write-tree", "-z", "--name-only", "--no-messages")
    done = site.main.attempt("merge-tree", *options, head, work)
    if found := entries(os.fsdecode(done.stdout)):
        merged, *conflicts = found
        if done.returncode and not conflicts:  # as when a folder was renamed in two ways
            conflicts = list(site.main.changes(start, tree))
        return merged, conflicts
    # Before 2.38, git can merge only whole files without a checkout.
    with site.draft() as draft:
        draft.load(head)
        draft.git("read-tree", "-i", "-m", "--aggressive", start, head, work)
        unmerged = entries(draft.git("ls-files", "-z", "--unmerged"))
        conflicts = sorted({entry.partition("\t")[2] for entry in unmerged})
        return "" if conflicts else draft.write(), conflicts


def in_the_way(top: Path, state: State, changes: Mapping[str, Change]) -> set[str]:
    """The user's files that the changes would overwrite. Git itself spares no ignored file."""
    found = changes.keys() & state.edited
    for path, change in changes.items():
        if change.is_new:
            found.update(
                other
                for other in _occupants(top, path)
                if other not in changes or changes[other].is_new
            )
    return found


def _occupants(top: Path, path: str) -> Iterator[str]:
    """The files that must go before there can be a new one at a path."""
    for step in (*reversed(Path(path).parents[:-1]), Path(path)):
        if (top / step).is_symlink() or not (top / step).is_dir():
            if os.path.lexists(top / step):
                yield str(step)
            return
    for inner in (top / path).rglob("*"):
        if inner.is_symlink() or not inner.is_dir():
            yield str(inner.relative_to(top))
