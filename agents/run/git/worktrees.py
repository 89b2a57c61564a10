"""Makes and removes the checkouts of benches. The record always says if one is whole."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from loopdeck.agents.run.git import names
from loopdeck.agents.run.git.checkout import Checkout
from loopdeck.agents.run.git.record import Entry
from loopdeck.agents.run.git.site import Site
from loopdeck.core.live.disk import WORKTREES


def top(site: Site, entry: Entry) -> Path:
    return site.project.root / WORKTREES / entry.worktree if entry.worktree else site.main.top


def checkout(site: Site, entry: Entry) -> Checkout:
    """With its link deleted, git would take a worktree for a folder of the main checkout."""
    folder = top(site, entry)
    if (folder / ".git").is_file():
        return Checkout(folder)
    return Checkout(folder, {"GIT_DIR": str(site.main.directory), "GIT_WORK_TREE": str(folder)})


def make(site: Site, key: str) -> Entry:
    home = site.project.root / WORKTREES
    with site.lock:
        in_main = site.record.in_main  # whose agent may have made commits that will not last
        start = in_main.start if in_main else site.main.head()
        taken = {*site.record.spent, *(entry.worktree for entry in site.record.benches.values())}
        name = names.unique(
            names.slug(key), lambda free: free in taken or os.path.lexists(home / free)
        )
        entry = site.record.benches[key] = Entry(key, start, name, ready=False)
        site.save()
    try:
        with site.lock:
            home.mkdir(exist_ok=True)
            (home / ".gitignore").write_text("*\n")
            # Forced twice, it takes over the registration of a folder that has been deleted.
            options = ("-f", "-f", "--detach", "--no-checkout")
            site.main.git("worktree", "add", *options, str(home / name), start)
        # The slow part needs no lock.
        checkout(site, entry).git("read-tree", "--reset", "-u", "--no-recurse-submodules", start)
        (home / name / site.subfolder).mkdir(parents=True, exist_ok=True)
    except Exception:
        close(site, entry)
        sweep(site, name)
        raise
    with site.lock:
        entry.ready = True
        site.save()
    return entry


def close(site: Site, entry: Entry) -> None:
    """Forget a bench. Its worktree waits for `sweep`."""
    with site.lock:
        if site.record.landing and site.record.landing.key == entry.key:
            site.record.landing = None
        if entry.worktree:
            site.record.spent.append(entry.worktree)
        del site.record.benches[entry.key]
        site.save()


def sweep(site: Site, name: str) -> None:
    """Remove a worktree if its bench is closed. Deleting is slow, so it needs no lock."""
    if name not in site.record.spent:
        return
    folder = site.project.root / WORKTREES / name
    shutil.rmtree(folder, ignore_errors=True)
    with site.lock:
        # Not `prune`, which would also forget the user's worktrees on an unmounted disk.
        site.main.attempt("worktree", "remove", "-f", "-f", str(folder))
        with suppress(OSError):
            if os.listdir(folder.parent) in ([], [".gitignore"]):
                shutil.rmtree(folder.parent)
        site.record.spent.remove(name)
        site.save()
