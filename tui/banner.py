"""Bands across the dashboard for what must be seen from across a room."""

from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from loopdeck.core.clock import Clock
from loopdeck.core.drive.state import Drive
from loopdeck.core.live.state import GONE, PERMISSION
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.vocabulary import IssueVerdict, LoopPhase
from loopdeck.core.text import count, some
from loopdeck.core.verify.proof import Proof, explain_proof, unfinished
from loopdeck.core.view import View
from loopdeck.tui.canvas import Canvas
from loopdeck.tui.keymap import key_of
from loopdeck.tui.rows import Row, fit, spread, wrap

_PASSED = "The gates passed on this content."


class Notice(NamedTuple):
    colour: str
    headline: str
    text: str
    way_out: str = ""


def notices(view: View, clock: Clock) -> list[Notice]:
    """The most urgent first."""
    found, loop = [], view.loop
    if view.stop is not None:
        found.append(Notice("error", "■ STOPPED", view.stop, f"{key_of('resume')} resumes"))
    elif handoff := view.live.handoff:
        found.append(
            Notice(
                "warning",
                "! HANDOFF",
                handoff.why,
                f"{key_of('diagnose')} shows the log · {key_of('resume')} resumes",
            )
        )
    elif loop and loop.blocker:
        found.append(Notice("warning", "! BLOCKED", loop.blocker, f"{key_of('resume')} clears"))
    if view.stop is None:
        found += _agent_notices(view)
        found += _drive_notices(view.drive, view, clock) if view.drive else ()
    if view.trouble:
        found.append(Notice("error", "! OUT OF DATE", view.trouble, "trying again"))
    if view.fault and loop:
        text = f"{view.fault}. This is the last good state."
        found.append(Notice("warning", "! BROKEN FILE", text, f"{key_of('restore')} restores it"))
    if view.plan and (faults := list(dict.fromkeys(view.plan.faults.values()))):
        more = f", and {count(len(faults) - 1, 'other fault')}" if len(faults) > 1 else ""
        found.append(Notice("warning", "! PLAN", faults[0] + more))
    if alerts := view.survey.alerts:
        text = explain_proof(Proof.WEAKENED, view.survey)
        found.append(
            Notice(
                "warning",
                f"⚠ {'ALERT' if len(alerts) == 1 else 'ALERTS'}",
                text,
                f"{key_of('accept')} reviews",
            )
        )
    if loop and loop.phase is LoopPhase.DONE and view.proof and view.stop is None:
        done = _done(loop, view.proof, view)
        if view.drive and view.drive.branch:
            rest = "" if done.text == _PASSED else f" {done.text[:1].upper()}{done.text[1:]}"
            done = done._replace(text=f"On the branch {view.drive.branch}.{rest}")
        found.append(done)
    return found


def _agent_notices(view: View) -> Iterator[Notice]:
    if view.pause == "paused":
        yield Notice(
            "info", "‖ PAUSED", "The agent takes no further step.", f"{key_of('resume')} resumes"
        )
    elif view.pause:
        yield Notice(
            "info", "… PAUSING", "It holds at the agent's next step.", f"{key_of('resume')} resumes"
        )
    for agent in view.agents:
        if agent.state == PERMISSION:
            asks = f"{agent.name} asks {f'to run {agent.command}' if agent.command else 'you'}"
            yield Notice("accent", "? PERMISSION", asks, "answer in its terminal")
    if view.hook_fault:
        yield Notice("warning", "! HOOK FAULT", view.hook_fault)


def _drive_notices(drive: Drive, view: View, clock: Clock) -> Iterator[Notice]:
    if view.loop is None or not view.unfinished:
        return
    waiting = drive.waiting if view.driven else None
    if view.awaits_approval:
        tasks = count(len(view.loop.tasks), "task")
        add, edit, mark = map(key_of, ("add_task", "edit_task", "mark_task"))
        text = f"Read the plan of {tasks}; {add}, {edit} and {mark} change it."
        yield Notice("accent", "? APPROVAL", text, f"{key_of('advance')} approves")
    elif waiting == "context":
        unclear = (i for i in view.loop.issues if i.verdict is IssueVerdict.NEEDS_CONTEXT)
        if numbers := [f"#{issue.number}" for issue in unclear if not issue.fixed]:
            text = f"The run waits for your verdict on {some(numbers)}."
            verdicts = f"{key_of('confirm')}, {key_of('dismiss')} or {key_of('defer')}"
            yield Notice("accent", "? VERDICT", text, f"{key_of('show_issues')}, then {verdicts}")
    elif waiting == "rate_limit":
        left = ceil(drive.until - clock.now())
        when = (
            f"in {_countdown(left)}, at {clock.format(drive.until, '%H:%M')}" if left > 0 else "now"
        )
        yield Notice("info", "… RATE LIMIT", f"The run goes on {when}.")
    elif drive.ending and not view.held and view.own_driver != "running":
        way_on, key = "Run it again to resume.", f"{key_of('resume')} resumes" * view.restartable
        if drive.ending == "interrupted":
            yield Notice("warning", "■ INTERRUPTED", f"The run was cut short. {way_on}", key)
        elif all(agent.state == GONE for agent in view.agents):
            yield Notice("info", "■ RUN ENDED", f"The loop is not done. {way_on}", key)
    if drive.denials:
        last, others = drive.denials[-1], len(drive.denials) - 1
        more = f" (and {others:,} more)" if others else ""
        yield Notice(
            "warning",
            "! DENIED",
            f"{last.tool}{more}: {last.way_to_allow}",
            f"{key_of('diagnose')} shows all",
        )


def _countdown(seconds: int) -> str:
    minutes, rest = divmod(seconds, 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def _done(loop: AutonomousLoop, proof: Proof, view: View) -> Notice:
    reasons = [] if proof is Proof.VERIFIED else [explain_proof(proof, view.survey)]
    missing = "; ".join([*reasons, *unfinished(loop)])
    if not missing:
        accepted = count(len(view.survey.accepted), "alert")
        caveat = f" {accepted} accepted." if view.survey.accepted else ""
        review = f"{key_of('changes')} shows the diff" * bool(view.survey.checkout)
        return Notice("success", "✓ Done, verified", _PASSED + caveat, review)
    if view.notes.forced:
        return Notice("warning", "! Done, forced", f"“{view.notes.forced}”, although {missing}")
    return Notice(
        "warning", "! Done, unverified", missing, f"{key_of('verify')} verifies" * bool(reasons)
    )


class Banner(Canvas):
    def __init__(self, notices: list[Notice], *, read_only: bool) -> None:
        super().__init__()
        self.notices = notices
        self._read_only = read_only  # so it offers no key that would be refused
        self.roomy = False

    def rows_for(self, width: int) -> list[Row]:
        rows: list[Row] = []
        for place, (colour, headline, text, way_out) in enumerate(self.notices):
            style = f"background on {colour}"
            fill, lead = (" ", style), (f" {headline}  ", f"bold {style}")
            offers = way_out and width >= 70 and not self._read_only
            keys: Row = [(f"{way_out} ", f"bold {style}")] if offers else []
            room = width - len(lead[0]) - (len(way_out) + 3 if keys else 1)
            first, *rest = wrap(" ".join(text[:1000].split()), room) or [""]
            band = [spread([lead, (first, style)], keys, width, fill)]
            if rest:
                band.append(fit([(" " * len(lead[0]) + " ".join(rest), style)], width, fill))
            if self.roomy and place == 0:
                band = [[("▄" * width, colour)], *band, [("▀" * width, colour)]]
            rows += band
        return rows

    def draw(self, width: int, height: int) -> list[Row]:
        return self.rows_for(width)
