"""Makes one commit in the main checkout, through the user's hooks. Hold the site's lock."""

import shlex
import threading
from collections.abc import Collection

from loopdeck.agents.run.git import worktrees
from loopdeck.agents.run.git.checkout import NO_HOOKS
from loopdeck.agents.run.git.draft import Draft
from loopdeck.agents.run.git.errors import Rejected
from loopdeck.agents.run.git.record import Landing
from loopdeck.agents.run.git.site import Site, among
from loopdeck.core import text
from loopdeck.core.errors import Refused
from loopdeck.core.tree.git import first_line
from loopdeck.core.verify.execution import Exit, execute

HOOK_TIMEOUT = 600.0  # seconds
_MOST_OUTPUT = 20_000  # bytes, from the end
_REFUSED_BY_HOOK = 1  # git's own failures exit with 128


def land(site: Site, landing: Landing, message: str) -> str:
    """Commit and close the bench, or leave the main checkout as it was."""
    with site.draft() as draft:
        is_apart = _is_apart(site, landing)
        draft.load(landing.parent if is_apart else landing.tree)
        site.record.landing = landing
        site.save()
        has_moved = False
        try:
            if is_apart:
                draft.move_files(landing.parent, landing.tree)
                has_moved = True
            commit = _commit(site, draft, landing, message)
        except Exception:
            # Git checks every file before it writes one, and what stopped it may be the user's.
            _undo(site, landing.paths if has_moved else ())
            raise
        return _settle(site, draft, landing, commit)


def recover(site: Site, landing: Landing) -> None:
    """Finish or undo a landing that was cut short."""
    late = site.touched_since_pulse(landing.paths)
    commit = _made(site, landing)
    if not commit:
        _undo(site, set(landing.paths) - late if _is_apart(site, landing) else ())
        return
    with site.draft() as draft:
        draft.load("HEAD")
        late |= site.touched_since_pulse(draft.unstaged())
        landing.theirs += late
        if commit == site.main.head():
            _settle(site, draft, landing, commit)
        else:
            _finish(site, landing, commit, landing.paths)


def _is_apart(site: Site, landing: Landing) -> bool:
    return bool(site.record.benches[landing.key].worktree)


def _made(site: Site, landing: Landing) -> str | None:
    return site.main.find_commit(landing.parent, "HEAD", site.trailer(landing.key))


def _commit(site: Site, draft: Draft, landing: Landing, message: str) -> str:
    file = draft.scratch / "message"
    words = f"{message.strip() or landing.key}\n\n{site.trailer(landing.key)}\n"
    file.write_bytes(words.replace("\0", "").encode(errors="replace"))
    for is_last in (False, True):
        result, output = _git_commit(site, draft, site.cancel, (), "--file", str(file))
        if result.status == 0:
            return site.main.head()
        if commit := _made(site, landing):  # it was a post-commit hook that hung
            return commit
        if is_last or result.status != _REFUSED_BY_HOOK:
            break
        _take_rewrites(site, draft, landing)
        if draft.write() == landing.tree:
            break
    said = output[-_MOST_OUTPUT:].decode(errors="replace").strip()
    if result.ending == "timeout":
        raise Rejected(f"{said}\nThe hooks were ended after {text.duration(HOOK_TIMEOUT)}.".strip())
    if result.status == _REFUSED_BY_HOOK:
        raise Rejected(said)
    raise _failure(result, output)


def _failure(result: Exit, output: bytes) -> Refused:
    said = first_line(output) if result.ending == "exited" else ""
    return Refused(said or "The commit was interrupted.")


def _git_commit(
    site: Site, draft: Draft, cancel: threading.Event, settings: tuple[str, ...], *options: str
) -> tuple[Exit, bytes]:
    """Run like a gate, so that nothing of a hook outlives its timeout, a stop or this process."""
    # Housekeeping would start in the background, only to be ended as a stray.
    settings += ("-c", "gc.auto=0", "-c", "maintenance.auto=false", "-c", "core.fsmonitor=")
    command = ["git", *settings, "commit", "-q", "--allow-empty", "--cleanup=whitespace", *options]
    log = draft.scratch / "output"
    log.unlink(missing_ok=True)
    result = execute(
        site.project,
        shlex.join(command),
        environment=draft.environment | site.main.identity,
        log=log,
        timeout=HOOK_TIMEOUT,
        cancel=cancel,
    )
    return result, log.read_bytes()


def _take_rewrites(site: Site, draft: Draft, landing: Landing) -> bool:
    """Stage what a formatter changed. Beside a worktree's files, a change may be the user's."""
    rewritten = set(draft.unstaged())
    if _is_apart(site, landing):
        rewritten.intersection_update(landing.paths)
    rewritten.difference_update(landing.theirs)
    draft.stage(rewritten)
    return bool(rewritten)


def _settle(site: Site, draft: Draft, landing: Landing, commit: str) -> str:
    """A hook that let the commit pass may have rewritten files, or added the user's."""
    is_theirs, is_noise = among(landing.theirs), site.noise(site.main.top)
    own = set(landing.paths)
    added = site.main.changes(landing.tree, commit)
    foreign = {
        path: change.old
        for path, change in added.items()
        if path not in own and (is_theirs(path) or (change.is_new and is_noise(path)))
    }
    draft.put(foreign)
    if _take_rewrites(site, draft, landing) or foreign:
        never = threading.Event()  # cancelling now would leave the user's files committed
        result, output = _git_commit(site, draft, never, NO_HOOKS, "--amend", "--no-edit")
        if result.status != 0:
            raise _failure(result, output)
        commit = site.main.head()
        added = site.main.changes(landing.tree, commit)
    _finish(site, landing, commit, own | added.keys())
    return commit


def _finish(site: Site, landing: Landing, commit: str, paths: Collection[str]) -> None:
    site.main.unstage(paths)
    site.main.refresh()
    if in_main := site.record.in_main:
        in_main.start = commit
    worktrees.close(site, site.record.benches[landing.key])


def _undo(site: Site, paths: Collection[str]) -> None:
    if paths:
        with site.draft() as draft:
            draft.load("HEAD")
            draft.stage(paths)
            draft.move_files(draft.write(), "HEAD")
    site.record.landing = None
    site.save()
