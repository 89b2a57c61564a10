"""Bands across the dashboard for what must be seen from across a room."""

from collections.abc import Iterator
from typing import NamedTuple

from loopdeck.core.live.state import PERMISSION
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.text import count
from loopdeck.core.verify.proof import Proof, explain_proof, unfinished
from loopdeck.core.view import View
from loopdeck.tui.canvas import Canvas
from loopdeck.tui.rows import Row, fit, spread, wrap


class Notice(NamedTuple):
    colour: str
    headline: str
    text: str
    way_out: str = ""


def notices(view: View) -> list[Notice]:
    """The most urgent first."""
    found, loop = [], view.loop
    if view.stop is not None:
        found.append(Notice("error", "■ STOPPED", view.stop, "r resumes"))
    elif handoff := view.live.handoff:
        found.append(Notice("warning", "! HANDOFF", handoff.why, "D shows the log · r resumes"))
    elif loop and loop.blocker:
        found.append(Notice("warning", "! BLOCKED", loop.blocker, "r clears"))
    if view.stop is None:
        found += _agent_notices(view)
    if view.fault and loop:
        text = f"{view.fault}. This is the last good state."
        found.append(Notice("warning", "! BROKEN FILE", text, "R restores it"))
    if view.plan and (faults := list(dict.fromkeys(view.plan.faults.values()))):
        more = f", and {count(len(faults) - 1, 'other fault')}" if len(faults) > 1 else ""
        found.append(Notice("warning", "! PLAN", faults[0] + more))
    if alerts := view.survey.alerts:
        text = explain_proof(Proof.WEAKENED, view.survey)
        found.append(
            Notice("warning", f"⚠ {'ALERT' if len(alerts) == 1 else 'ALERTS'}", text, "A reviews")
        )
    if loop and loop.phase is LoopPhase.DONE and view.proof and view.stop is None:
        found.append(_done(loop, view.proof, view))
    return found


def _agent_notices(view: View) -> Iterator[Notice]:
    if view.pause == "paused":
        yield Notice("info", "‖ PAUSED", "The agent takes no further step.", "r resumes")
    elif view.pause:
        yield Notice("info", "… PAUSING", "It holds at the agent's next step.", "r resumes")
    for agent in view.agents:
        if agent.state == PERMISSION:
            asks = f"{agent.name} asks {f'to run {agent.command}' if agent.command else 'you'}"
            yield Notice("accent", "? PERMISSION", asks, "answer in its terminal")
    if view.hook_fault:
        yield Notice("warning", "! HOOK FAULT", view.hook_fault)


def _done(loop: AutonomousLoop, proof: Proof, view: View) -> Notice:
    reasons = [] if proof is Proof.VERIFIED else [explain_proof(proof, view.survey)]
    missing = "; ".join([*reasons, *unfinished(loop)])
    if not missing:
        accepted = count(len(view.survey.accepted), "alert")
        caveat = f" {accepted} accepted." if view.survey.accepted else ""
        return Notice("success", "✓ Done, verified", f"The gates passed on this content.{caveat}")
    if view.notes.forced:
        return Notice("warning", "! Done, forced", f"“{view.notes.forced}”, although {missing}")
    return Notice("warning", "! Done, unverified", missing, "v verifies" if reasons else "")


class Banner(Canvas):
    def __init__(self, view: View) -> None:
        super().__init__()
        self.notices = notices(view)
        self.roomy = False

    def rows_for(self, width: int) -> list[Row]:
        rows: list[Row] = []
        for place, (colour, headline, text, way_out) in enumerate(self.notices):
            style = f"background on {colour}"
            fill, lead = (" ", style), (f" {headline}  ", f"bold {style}")
            keys: Row = [(f"{way_out} ", f"bold {style}")] if way_out and width >= 70 else []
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
