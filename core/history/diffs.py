"""What a task, or a whole loop, changed. Nothing is written, and nothing of the project's run."""

from collections.abc import Callable, Sequence

from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.history.archive import ArchivedView, beginning_in
from loopdeck.core.history.patch import Patch
from loopdeck.core.loop.conflicts import find_conflicts
from loopdeck.core.store.store import NO_LOOP
from loopdeck.core.text import count, shorten, some
from loopdeck.core.tree.content import Snapshot, Tree
from loopdeck.core.tree.git import Git, GitFailed
from loopdeck.core.view import View

_PATHS_AT_ONCE = 200  # a command line has a limit


def diff_of(view: View, task_id: str | None) -> bytes:
    """A unified diff, under lines that start with `# ` and say what it is of.

    These are the files' own bytes: make them printable before they reach a terminal.
    """
    if view.plan is None:
        raise Refused(NO_LOOP)
    if (git := Git.around(str(view.project.root))) is None:
        raise Refused("A diff needs git, and this project is not in a repository.")
    patch = Patch()
    try:
        if task_id is None:
            _add_loop(patch, git, view, lambda path: True)
        else:
            _add_task(patch, git, view, task_id)
    except GitFailed as error:
        raise Refused(f"git cannot make the diff: {error}") from None
    return patch.whole()


def _add_task(patch: Patch, git: Git, view: View, task_id: str) -> None:
    if view.plan is None or (task := view.plan.by_id.get(task_id)) is None:
        raise BadInput(f"There is no task '{shorten(task_id, 40)}'.")
    if commit := git.commit_named(task.commit_hash or ""):
        patch.note(f"{task.id}: commit {commit[:12]}.")
        return patch.add(git.patch(git.parent_of(commit), commit, limit=patch.room))
    lack = f"{task.id} has no commit"
    if task.commit_hash:
        lack = f"{task.id} names '{shorten(task.commit_hash, 64)}', which is no commit here"
    if not (entries := [*task.touches_files, *view.notes.edited.get(task.id, ())]):
        raise Refused(f"{lack}, and no files are known to be its own.")
    patch.note(f"{lack}. These are all changes to its files, whichever task made them.")
    return _add_loop(
        patch, git, view, lambda path: bool(find_conflicts([("", entries), ("path", [path])]))
    )


def _add_loop(patch: Patch, git: Git, view: View, wanted: Callable[[str], bool]) -> None:
    start = _start(patch, git, view)
    base = start.commit or ""
    in_base = git.differences(base, "")
    since = base[:12] or "before the first commit"
    untracked: set[str] = set()
    if isinstance(view, ArchivedView):
        end = _last_commit(patch, git, view)
        patch.note(f"From the loop's beginning ({since}) to its last commit ({end[:12]}).")
        in_end = git.differences(end, base)
        paths = [path for path, blob in in_end.items() if start.files.get(path) != blob]
        paths = list(filter(wanted, paths))
    else:
        end = None
        patch.note(f"From the loop's beginning ({since}) to the working tree.")
        look = Tree.of(view.project).look()
        paths = list(filter(wanted, look.changes_since(start)))
        folders = tuple(f"{folder}/" for folder in (*look.nested, *start.nested))
        inner = [path for path in paths if f"{path}/".startswith(folders)]
        _name(patch, "Left out, being in a repository of their own", inner)
        paths = sorted({*paths} - {*inner})
        untracked = {*paths} - {*(look.status.tracked() if look.status else ())} - in_base.keys()

    # Only a hash is kept of what was uncommitted then, so that part cannot be taken out.
    dirty = {p for p in paths if p in start.files and start.files[p] != in_base.get(p, "")}
    _name(patch, "Changed, but left out, being untracked from before", sorted(dirty & untracked))
    _name(patch, "With changes from before the loop too", sorted(dirty - untracked))
    tracked = [path for path in paths if path not in untracked]
    for n in range(0, len(tracked), _PATHS_AT_ONCE):
        if patch.room:
            patch.add(git.patch(base, end, tracked[n : n + _PATHS_AT_ONCE], limit=patch.room))
    for path in sorted(untracked - dirty):
        if patch.room:
            patch.add_untracked(str(view.project.root), path)


def _start(patch: Patch, git: Git, view: View) -> Snapshot:
    beginning = beginning_in(view)
    start = beginning.tree
    if view.drive and view.drive.base and (start is None or beginning.late):
        patch.note("What was uncommitted at the beginning is not known, so it may be included.")
        start = Snapshot(view.drive.base, {}, {}, {})
    elif start is None:
        raise Refused("loopdeck has no record of the commit that this loop began at.")
    elif beginning.late:
        patch.note("The beginning is known only from when alerts were last accepted.")
    if start.commit and not git.commit_named(start.commit):
        raise Refused(f"The commit that the loop began at, {start.commit[:12]}, is gone.")
    return start


def _last_commit(patch: Patch, git: Git, view: View) -> str:
    checkout = view.survey.checkout
    name = checkout.commit if checkout else view.loop and view.loop.last_commit
    if not (commit := git.commit_named(name or "")):
        raise Refused("The loop's last commit is not in this repository.")
    if checkout and checkout.dirty:
        patch.note(f"Without {count(checkout.dirty, 'file')} uncommitted when it was archived.")
    return commit


def _name(patch: Patch, remark: str, paths: Sequence[str]) -> None:
    if paths:
        patch.note(f"{remark}: {some(paths, 10)}.")
