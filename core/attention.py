"""When a loop needs its operator, and running their command to say so."""

import json
import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from loopdeck.core.live.state import PERMISSION
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.store import files
from loopdeck.core.store.journal import LOOPDECK, record
from loopdeck.core.text import printable, shorten
from loopdeck.core.view import View

_PATIENCE = 60  # seconds, for the command
_MOST_REMEMBERED = 200


class Need(NamedTuple):
    kind: str
    identity: str  # the same in every process that sees the event
    headline: str  # holds nothing of the project's, so it may be shown anywhere
    detail: str = ""


def needs(view: View) -> Iterator[Need]:
    """All that hold now, the most urgent first."""
    loop = view.loop
    if view.stop is not None:
        if flag := files.signature(view.project.stop_flag):
            yield Need("stop", str(flag[::2]), "Stopped", view.stop)
    elif handoff := view.live.handoff:
        yield Need("handoff", handoff.at, "Handed off", handoff.why)
    elif loop and loop.blocker and not loop.blocker.startswith("Handed off"):
        yield Need("handoff", loop.blocker, "Blocked", loop.blocker)
    for agent in view.agents:
        if agent.state == PERMISSION:
            yield Need("permission", str(agent.since), f"{agent.name} asks for permission")
    if view.drive and view.driven and view.drive.waiting in ("approval", "context"):
        what = "your approval" if view.drive.waiting == "approval" else "your verdict"
        yield Need("question", f"{what} {view.phase_since}", f"Waiting for {what}")
    for alert in view.survey.alerts:
        yield Need("alert", alert.message, "Alert", alert.message)
    if loop and loop.phase is LoopPhase.DONE:
        how = (
            "forced" if view.notes.forced else "unverified" if view.done_unverified else "verified"
        )
        yield Need("done", str(len(view.notes.visits)), f"Done, {how}" if view.proof else "")


class Attention:
    """Tells each need once, and none that was there before the first view."""

    def __init__(self, view: View) -> None:
        self._known = {need[:2] for need in needs(view)}
        self._surveyed = view.survey.basis is not None or view.loop is None

    def news(self, view: View) -> list[Need]:
        now = list(needs(view))
        if not self._surveyed:  # the first look at the tree comes after the first view
            self._known |= {need[:2] for need in now if need.kind == "alert"}
            self._surveyed = view.survey.basis is not None
        fresh = [need for need in now if need[:2] not in self._known and need.headline]
        self._known = {need[:2] for need in now if need.headline or need[:2] in self._known}
        # One edit can delete a hundred tests.
        return list({need.kind: need for need in reversed(fresh)}.values())[::-1]


def run_command(command: str, need: Need, view: View) -> None:
    """Once for each event, however many processes see it. Details are data, never code."""
    project = view.project
    details = {
        "event": need.kind,
        "headline": need.headline,
        "detail": printable(shorten(need.detail, 1000)),
        "goal": printable(shorten(view.public_goal, 1000)),
        "project": str(project.root),
    }
    with suppress(OSError):
        if not _claim(view, need):
            return
        with subprocess.Popen(
            ["/bin/sh", "-c", command],
            env=os.environ | {f"LOOPDECK_{name.upper()}": v for name, v in details.items()},
            cwd=os.path.expanduser("~"),  # where the project cannot plant a program
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as shell:
            try:
                shell.communicate(json.dumps(details).encode(), _PATIENCE)
                fault = shell.returncode and f"exited with status {shell.returncode}"
            except subprocess.TimeoutExpired:
                os.killpg(shell.pid, signal.SIGKILL)  # what hangs is usually the shell's child
                fault = f"was ended after {_PATIENCE} seconds"
        if fault:
            record(project, LOOPDECK, "fault", f"your notify.command {fault}")


def _claim(view: View, need: Need) -> bool:
    (folder := view.project.store / "notified").mkdir(exist_ok=True)
    name = sha256(ascii((view.loop_id, need[:2])).encode()).hexdigest()[:16]
    try:
        (folder / name).touch(exist_ok=False)
    except FileExistsError:
        return False
    with suppress(FileNotFoundError):  # another process is clearing up too
        for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-_MOST_REMEMBERED]:
            old.unlink()
    return True
