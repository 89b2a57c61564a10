"""The run's branch: starting it, carrying on with it, and asking what is on it."""

import os
import re
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from loopdeck.agents.run.git import landing, names, worktrees
from loopdeck.agents.run.git.bench import Bench, open_in_main
from loopdeck.agents.run.git.record import Entry, Record
from loopdeck.agents.run.git.site import Site, among
from loopdeck.core import text
from loopdeck.core.errors import Refused
from loopdeck.core.project import Project


def _is_own_output(path: Path) -> bool:
    with suppress(OSError):
        return any(os.path.samestat(path.lstat(), os.fstat(stream)) for stream in (1, 2))
    return False


class Repository:
    """Safe to call from a thread for each bench."""

    def __init__(self, project: Project) -> None:
        self._site = Site(project)
        self._is_open = False
        self.leftovers: list[str] = []  # side branches on which `open` kept an earlier loop's work

    @property
    def branch(self) -> str:
        return self._site.record.branch

    @property
    def base(self) -> str:
        """The commit that the branch began at."""
        return self._site.record.base

    def check(self) -> None:
        """Refuse if a run cannot safely start. Changes nothing."""
        site = self._site
        with site.lock:
            site.main.refuse_if_midway()
            state, record = site.main.state(), site.record
            if not state.commit:
                raise Refused("The repository has no commit to branch from. Make a first commit.")
            if site.subfolder.parts and among(state.ignored)(str(site.subfolder)):
                raise Refused(
                    "The repository around this project ignores it, so nothing can be committed.\n"
                    "Run `git init` here and make a first commit."
                )
            edited = set(state.edited)
            if state.branch == record.branch:
                if record.in_main:
                    return
                if cut_short := record.landing:
                    edited -= set(cut_short.paths) - site.touched_since_pulse(cut_short.paths)
            self._refuse_edits(edited)

    def require_committed(self) -> None:
        """Refuse unless the tracked files are those of the run's branch."""
        with self._site.lock:
            self._refuse_edits(self._site.state_on_branch().edited)

    def _refuse_edits(self, edited: Collection[str]) -> None:
        if edited:
            raise Refused(
                f"There are uncommitted changes to {self._site.mention(edited)}.\n"
                "Commit or stash them, then run again."
            )

    def ignore_own_output(self) -> list[str]:
        """A log of this process grows while the gates run, so no proof could cover it."""
        main = self._site.main
        logs = [path for path in main.state().untracked if _is_own_output(main.top / path)]
        if logs:
            file = main.top / main.git("rev-parse", "--git-path", "info/exclude")
            file.parent.mkdir(exist_ok=True)
            patterns = (re.sub(r"[*?\[\\ ]", r"\\\g<0>", path) for path in logs)
            with file.open("ab") as rules:
                rules.write(os.fsencode("".join(f"\n/{pattern}\n" for pattern in patterns)))
        return self._site.from_root(logs)

    def open(self, loop_id: str, title: str) -> None:
        """Get onto the loop's branch, and put right whatever an interruption left."""
        site = self._site
        with site.lock:
            record = site.record
            shutil.rmtree(site.drafts, ignore_errors=True)
            exists = bool(record.branch) and record.branch in names.branches(site.main)
            resumes = exists and record.loop_id == loop_id
            is_there = exists and site.main.state().branch == record.branch
            if not (resumes and is_there):
                self.check()
            if resumes and not is_there:
                site.main.git("switch", "-q", "--no-overwrite-ignore", record.branch)
            self._recover(on_branch=resumes or is_there)
            if not resumes:
                self.leftovers = [kept for old in self.unfinished() if (kept := old.set_aside())]
                self._begin(loop_id, title)
            self._is_open = True
            self.pulse()

    def pulse(self) -> None:
        """A sign of life. Until `open` has read the last run's, that one must stand."""
        if self._is_open:
            self._site.pulse()

    def cancel(self) -> None:
        """End the commit hooks that are running. From now on, a commit is refused."""
        self._site.cancel.set()

    def head(self) -> str:
        return self._site.main.head()

    def tree(self) -> str:
        return self._site.main.git("rev-parse", "HEAD^{tree}")

    def diff(self, since: str, limit: int) -> str:
        options = ("-r", "-M", "--stat=160", "--patch", "--no-ext-diff", "--no-textconv")
        output = self._site.main.git(
            *("-c", "core.quotePath=false", "diff-tree", *options),
            *("--end-of-options", since, "HEAD", "--"),
        )
        patch = os.fsencode(output).decode(errors="replace")
        if len(patch) <= limit:
            return patch
        rest = text.count(len(patch) - limit, "more character")
        return f"{patch[:limit]}\n[Cut here: {rest}. `git diff {since} HEAD` shows it all.]"

    def changed_files(self) -> list[str]:
        return self._site.from_root(self._site.main.changes(self.base, "HEAD"))

    def untracked_changed_since(self, moment: float) -> list[str]:
        site = self._site
        is_noise = site.noise(site.main.top)
        touched = site.touched_since(moment, site.main.state().untracked)
        return site.from_root(path for path in touched if not is_noise(path))

    def commit_of(self, key: str) -> str | None:
        """The latest commit that a bench with this key made in this loop."""
        site = self._site
        return site.main.find_commit(self.base, f"refs/heads/{self.branch}", site.trailer(key))

    def unfinished(self) -> list[Bench]:
        site = self._site
        with site.lock:
            return [Bench(site, entry) for entry in site.record.benches.values() if entry.ready]

    def bench(self, key: str, *, apart: bool) -> Bench:
        """The unfinished bench with this key, or else a new one."""
        site = self._site
        self.pulse()
        entry = site.record.benches.get(key)
        return Bench(site, entry or (worktrees.make if apart else open_in_main)(site, key))

    def commit_edits(self, key: str, message: str) -> str | None:
        """Commit what has changed in tracked files. New files stay untracked."""
        site = self._site
        if not site.state_on_branch().edited:
            return None
        return Bench(site, open_in_main(site, key, with_edits=True)).commit(message)

    def _begin(self, loop_id: str, title: str) -> None:
        site = self._site
        name = names.new_branch(site.main, f"loopdeck/{names.slug(title)}")
        # Saved first: after a crash, a branch that does not exist is simply begun again.
        site.record = Record(loop_id, name, site.main.head())
        site.save()
        site.main.git("switch", "-q", "--no-track", "--create", name)

    def _recover(self, *, on_branch: bool) -> None:
        site, record = self._site, self._site.record
        if record.landing and on_branch:
            landing.recover(site, record.landing)
        record.landing = None
        for entry in list(record.benches.values()):
            if entry.worktree:
                if not (entry.ready and worktrees.top(site, entry).is_dir()):
                    worktrees.close(site, entry)
            elif on_branch:
                self._note_the_users_work(entry)
            else:  # the user has moved on, and whatever they took along is theirs
                worktrees.close(site, entry)
        for name in list(record.spent):
            worktrees.sweep(site, name)

    def _note_the_users_work(self, entry: Entry) -> None:
        """What was added or committed while no run was alive is not the agent's."""
        site = self._site
        state = site.main.state()
        late = site.touched_since_pulse(state.untracked)
        entry.theirs = sorted({*entry.theirs, *late, *state.ignored})
        if state.commit != entry.start:
            committed_at = site.main.git("rev-list", "-1", "--timestamp", "HEAD", "--").split()[0]
            if int(committed_at) + 1 > site.silent_since():  # git drops the fraction
                settled = site.main.changes(entry.start, state.commit)
                entry.edits = {p: blob for p, blob in entry.edits.items() if p not in settled}
                entry.start = state.commit
        site.save()
