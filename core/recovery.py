"""The slow steps of the ladder: looking at the tree, running the gates, writing the handoff."""

import os
import time
from contextlib import suppress
from pathlib import Path

from loopdeck.core.clock import timestamp
from loopdeck.core.errors import LoopError, Refused
from loopdeck.core.live.outline import load_outline
from loopdeck.core.live.paths import counts_as_edit
from loopdeck.core.live.state import HANDOFF_NOTE, Changing, Handoff
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.project import Project
from loopdeck.core.store import files
from loopdeck.core.store.journal import LOOPDECK, record
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.text import count
from loopdeck.core.verify import runs
from loopdeck.core.verify.background import BackgroundRun
from loopdeck.core.verify.evidence import Evidence
from loopdeck.core.verify.logs import last_lines
from loopdeck.core.verify.proof import unfinished
from loopdeck.core.verify.survey import Surveyor

_LOG_LINES, _LOG_CHARACTERS = 60, 6000  # Codex cuts a longer message in the middle


def files_changed_since(root: str, moment: float) -> int:
    """How many files differ from the last run, or the loop's beginning, and are this recent."""
    project = Project.at(Path(root))
    Supervisor(project, LOOPDECK).catch_up()
    if not (loop_id := load_outline(root, str(project.store)).loop):
        return 0
    surveyor = Surveyor(project)
    baseline = surveyor.baseline_of(Evidence(project, loop_id))
    last_run = runs.last_whole(runs.runs_of(loop_id, runs.load_runs(project)))
    if snapshot := surveyor.snapshot_of(last_run) or (baseline and baseline.snapshot):
        with suppress(Refused):
            paths = (project.root / path for path in surveyor.tree.look().changes_since(snapshot))
            return sum(counts_as_edit(str(p), root) and _changed_at(p) >= moment for p in paths)
    return 0


def _changed_at(path: Path) -> float:
    """A deleted file leaves its time on the folder."""
    return next(os.lstat(at).st_ctime for at in (path, *path.parents) if os.path.lexists(at))


def run_gates(root: str) -> tuple[str, str] | None:
    """What failed and its log, both empty if nothing did. None if the run was cut short."""
    project = Project.at(Path(root))
    Supervisor(project, LOOPDECK).catch_up()
    while runs.runner_is_alive(project):  # that run began before the last edits, perhaps
        time.sleep(0.05)
    if project.stop_flag.exists():
        return None
    try:
        BackgroundRun(project, LOOPDECK).wait()
    except Refused:
        if project.stop_flag.exists():
            return None
        raise
    run = runs.load_runs(project)[-1]
    return failure_of(project, run) if run.state == "finished" else None


def failure_of(project: Project, run: runs.Run) -> tuple[str, str]:
    """The commands that failed, and the ends of their logs."""
    checks = zip(run.checks, runs.log_paths(project, run), strict=True)
    failed = [(check, log) for check, log in checks if check.state is runs.CheckState.FAILED]
    parts = []
    for check, log in failed:
        tail = "\n".join(last_lines(log, _LOG_LINES))[-(_LOG_CHARACTERS // len(failed)) :]
        parts.append(f"$ {check.command}\n{tail}\n({check.summary or 'failed'})")
    return " && ".join(check.command for check, _ in failed), "\n\n".join(parts)


def last_failure(project: Project, loop_id: str) -> tuple[str, str]:
    run = runs.last_whole(runs.runs_of(loop_id, runs.load_runs(project)))
    return failure_of(project, run) if run else ("", "")


def hand_off_unverified(root: str, command: str, failures: int, log: str) -> str:
    why = f"failed {count(failures, 'time')} in a row" if log else "has not passed"
    return hand_off(Project.at(Path(root)), f"`{command}` {why}", command, failures, log)


def hand_off(
    project: Project,
    why: str,
    command: str = "",
    failures: int = 0,
    log: str = "",
    *,
    loop: AutonomousLoop | None = None,
) -> str:
    """Leave the loop to the operator. Returns the blocker, which with `loop` has its diagnostic."""
    note = project.store / HANDOFF_NOTE
    standing = f" {_standing(loop)}." if loop else ""
    blocker = f"Handed off: {why}.{standing} See {project.store.name}/{note.name}"
    handoff = Handoff(
        why=why, blocker=blocker, command=command, failures=failures, log=log, at=timestamp()
    )
    with Changing(project.store) as live:
        if live.handoff:  # it is still the same one, with more to say
            handoff.at = live.handoff.at
        files.replace(note, _note(handoff, loop).encode(errors="replace"))
        live.handoff = handoff
    try:
        Supervisor(project, LOOPDECK).block(blocker)
    except LoopError:  # there is no loop, or none that can be read: the handoff still stands
        record(project, LOOPDECK, "handoff", blocker)
    return blocker


def _standing(loop: AutonomousLoop) -> str:
    place = f"In {loop.phase.label}, iteration {loop.iteration}/{loop.max_iterations}"
    return "; ".join([place, *unfinished(loop)])


def _note(handoff: Handoff, loop: AutonomousLoop | None) -> str:
    def indented(text: str) -> str:  # a fence could be closed from inside
        return "\n".join(f"    {line}" for line in text.splitlines())

    parts = ["# Handoff", f"At {handoff.at[:19].replace('T', ' ')} UTC: {handoff.why}."]
    if handoff.command:
        parts += ["## Command", indented(handoff.command)]
        parts += [f"Failures in a row: {handoff.failures}"] * bool(handoff.failures)
    if handoff.log:
        parts += ["## The end of the log", indented(handoff.log)]
    parts += [
        "## How to resume",
        "Fix the cause, or defer the issues that should not hold the agent up. Then give the agent "
        "a new prompt, run `loopdeck resume`, or start `loopdeck run` again.",
    ]
    if loop:
        parts.append(loop.model_copy(update={"blocker": handoff.blocker}).diagnostic().rstrip())
    return "\n\n".join(parts) + "\n"
