"""From a view to a report. All of the loop's text passes through one `Wording`."""

from collections.abc import Iterator

from loopdeck.core.errors import Refused
from loopdeck.core.history.archive import ArchivedView, beginning_in
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.report import tables
from loopdeck.core.report.model import Cell, Notice, Report, Tone
from loopdeck.core.report.privacy import Privacy, Wording
from loopdeck.core.store.store import NO_LOOP
from loopdeck.core.text import count
from loopdeck.core.verify.proof import Proof, explain_proof, unfinished
from loopdeck.core.view import View

_LONGEST_TITLE = 160


def gather(view: View, now: float, *, with_commands: bool = False) -> Report:
    """A view of the current loop should have had its tree surveyed."""
    if (loop := view.loop) is None:
        raise Refused(NO_LOOP)
    say = Wording(None if with_commands else _privacy(view, loop))
    until = view.when if isinstance(view, ArchivedView) else now
    goal = loop.task if with_commands else view.public_goal
    notices = list(_notices(view, loop, say))
    if (title := say.text(goal, _LONGEST_TITLE)) != (whole := say.text(goal, 4000)):
        notices.insert(0, Notice("Goal", whole, "muted"))
    parts = [
        tables.phases(view, until),
        tables.tasks(view, loop, say),
        tables.issues(loop, say),
        tables.gate_history(view, say),
        *([tables.commands(view, say)] if with_commands and view.runs else []),
    ]
    when = "when it was archived, on" if isinstance(view, ArchivedView) else "on"
    contents = "includes" if with_commands else "leaves out"
    return Report(
        title or "Loop report",
        _standing(view, loop, say),
        [(name, cell) for name, cell in _facts(view, loop, until, say) if cell.text],
        notices,
        [table.without_empty_columns() for table in parts],
        f"The loop as loopdeck saw it {when} {tables.moment(until)}. "
        f"This report {contents} prompts, command lines and evidence.",
    )


def _privacy(view: View, loop: AutonomousLoop) -> Privacy:
    prompts = [beginning_in(view).prompt, loop.task if view.notes.private else ""]
    commands = [check.command for run in view.runs for check in run.checks]
    commands += [check.command for check in view.gates.checks] if view.gates else []
    commands += [view.live.handoff.command] if view.live.handoff else []
    return Privacy(str(view.project.root), prompts, commands)


def _proof(view: View, say: Wording) -> str:
    if view.proof is None:
        return "The proof was not recorded."
    if view.proof is Proof.WEAKENED:  # each alert has a notice of its own
        reason = f"the gates passed, with {count(len(view.survey.alerts), 'open alert')}"
    else:
        reason = explain_proof(view.proof, view.survey)
    # Only a stale proof names anything of the project's.
    return f"Proof {view.proof}: {say.text(reason) if view.proof is Proof.STALE else reason}."


def _standing(view: View, loop: AutonomousLoop, say: Wording) -> Notice:
    why = _proof(view, say)
    if loop.phase is not LoopPhase.DONE:
        tone: Tone = "bad" if view.proof is Proof.RED or loop.blocker else "warn"
        return Notice(f"Not done: in {loop.phase.label}", why, tone)
    if view.notes.forced is not None:
        return Notice("Done, forced", why, "warn")
    if view.proof is None or view.done_unverified:
        return Notice("Done, unverified" if view.proof else "Done, proof unknown", why, "warn")
    return Notice("Done, verified", why, "good")


def _notices(view: View, loop: AutonomousLoop, say: Wording) -> Iterator[Notice]:
    if view.notes.forced is not None:
        yield Notice("Forced", say.text(view.notes.forced), "warn")
    if loop.blocker or loop.emergency_stopped:
        label = "Stopped" if loop.emergency_stopped else "Blocked"
        yield Notice(label, say.blocker(loop.blocker or ""), "bad")
    if loop.phase is LoopPhase.DONE and (left := unfinished(loop)):
        yield Notice("Left open", say.text("; ".join(left)), "warn")
    for alert in view.survey.alerts:
        yield Notice("Open alert", say.alert(alert.message), "bad")
    for message in view.survey.accepted:
        yield Notice("Accepted alert", say.alert(message), "warn")


def _facts(
    view: View, loop: AutonomousLoop, until: float, say: Wording
) -> Iterator[tuple[str, Cell]]:
    if view.plan and loop.tasks:
        yield "Tasks", Cell(f"{view.plan.done:,} of {len(loop.tasks):,} done")
    yield "Iteration", Cell(f"{loop.iteration} of {loop.max_iterations}")
    if stays := tables.stays(view, until):
        yield "Time", Cell(tables.span(sum(map(sum, stays.values()))))
    if view.drive:
        yield "Usage", Cell(view.drive.usage.describe())
    checkout = view.survey.checkout
    yield "Branch", Cell(say.text(checkout.branch if checkout else "", 80), code=True)
    yield "Commit", tables.commit_cell(checkout.commit if checkout else loop.last_commit, say)
    if checkout and checkout.dirty:
        yield "Uncommitted", Cell(count(checkout.dirty, "file"))
