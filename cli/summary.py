"""A loop in a few lines, or in one."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from loopdeck.cli.common import styled
from loopdeck.core.live.state import PERMISSION
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus
from loopdeck.core.text import age, printable, shorten, some
from loopdeck.core.verify.proof import Proof, Survey, explain_proof
from loopdeck.core.view import View

PROOF_COLOURS = {"verified": "green", "red": "red", "none": None}
_MOST_ROWS = 5  # of conflicts, and of faults


class Fact(NamedTuple):
    name: str
    text: str | None  # a row with nothing to say is left out
    colour: str | None = None


def status_line(loop: AutonomousLoop, view: View) -> str:
    parts = ["STOPPED"] if view.stop is not None else ["BLOCKED"] if loop.blocker else []
    parts.append((view.pause or "").upper())
    parts += ["PERMISSION"] * any(agent.state == PERMISSION for agent in view.agents)
    parts.append(f"{_phase(loop, view)} {loop.iteration}/{loop.max_iterations}")
    if loop.tasks:
        parts.append(f"{Plan(loop).done}/{len(loop.tasks)} tasks")
    if open_issues := sum(issue.is_open() for issue in loop.issues):
        parts.append(f"{open_issues} open")
    parts.append("gates running" if view.verifying else f"proof {view.proof}")
    # tmux reads `#` as the start of a format or a style, and `##` as the character.
    parts.append(printable(shorten(view.public_goal, 40)).replace("#", "##"))
    return " · ".join(filter(None, parts))


def summary(loop: AutonomousLoop, view: View) -> str:
    rows = [
        Fact("stopped", view.stop, "red") if view.stop else Fact("blocked", loop.blocker, "yellow"),
        Fact("phase", _standing(loop, view)),
        *_plan_rows(Plan(loop, view.notes.edited)),
        Fact("issues", _issue_counts(loop)),
        *proof_rows(view.proof or Proof.NONE, view.survey),
        Fact("forced", view.notes.forced, "yellow"),
        Fact("git", view.survey.checkout and view.survey.checkout.describe()),
        *_agent_rows(view),
    ]
    return "\n".join([styled(loop.task, bold=True), *lay_out(rows)])


def lay_out(rows: Iterable[Fact]) -> list[str]:
    return [f"{row.name:<9}{styled(row.text, row.colour)}" for row in rows if row.text]


def proof_rows(proof: Proof, survey: Survey) -> Iterator[Fact]:
    why = (
        "the gates passed, but an alert is open"
        if proof is Proof.WEAKENED
        else explain_proof(proof, survey)
    )
    yield Fact("proof", f"{proof}: {why}", PROOF_COLOURS.get(proof, "yellow"))
    yield from (Fact("alert", alert.message, "yellow") for alert in survey.alerts)
    yield from (Fact("accepted", message) for message in survey.accepted[-_MOST_ROWS:])


def _phase(loop: AutonomousLoop, view: View) -> str:
    if view.done_unverified:
        return "Done, forced" if view.notes.forced else "Done, unverified"
    return loop.phase.label if loop.started else "not started"


def _standing(loop: AutonomousLoop, view: View) -> str:
    text = _phase(loop, view)
    if view.phase_since and loop.started and loop.phase is not LoopPhase.DONE:
        text += f" for {age(time.time() - view.phase_since)}"
    return f"{text}, iteration {loop.iteration}/{loop.max_iterations}"


def _plan_rows(plan: Plan) -> Iterator[Fact]:
    batches = f"{plan.batches_done}/{len(plan.batches)} batches"
    yield Fact("tasks", f"{plan.done}/{len(plan.tasks)} done, {batches}")
    for status, colour in ((TaskStatus.RUNNING, None), (TaskStatus.FAILED, "red")):
        yield Fact(status, some([t.id for t in plan.tasks if t.status is status], 8), colour)
    unfinished = (n for n, batch in enumerate(plan.batches) if batch.progress() != TaskStatus.DONE)
    conflicts = (conflict for n in unfinished for conflict in plan.conflicts_in(n))
    for conflict in islice(conflicts, _MOST_ROWS):
        yield Fact("conflict", f"{some(conflict.tasks)} on {some(conflict.files)}", "yellow")
    for fault in islice(dict.fromkeys(plan.faults.values()), _MOST_ROWS):
        yield Fact("fault", fault, "red")


def _agent_rows(view: View) -> Iterator[Fact]:
    for agent in view.agents:
        pid = f" (pid {agent.pid})" * bool(agent.pid)
        yield Fact("agent", f"{agent.name}{pid}, {agent.describe(time.time())}")
    if gate := view.live.gate if view.live.sessions else None:
        pending = "; a turn that edits cannot end until a check passes" * gate.pending
        yield Fact("edits", f"{gate.edits} since the last check{pending}")
    yield Fact("pause", view.pause, "yellow")
    yield from (Fact("queued", message.text) for message in view.live.queued() if message.said)
    yield Fact("fault", view.hook_fault, "red")


def _issue_counts(loop: AutonomousLoop) -> str:
    untriaged = sum(issue.awaits_verdict() for issue in loop.issues)
    to_fix, fixed = len(loop.confirmed_issues()), loop.fixed_issue_count()
    return f"{to_fix} to fix, {untriaged} to triage, {fixed} fixed"
