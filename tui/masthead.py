"""The top of the dashboard: the goal, the agent, and the pipeline of phases."""

from loopdeck.core.clock import Clock
from loopdeck.core.drive.state import Drive
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.pipeline import Standing, standings
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.text import age, shorten
from loopdeck.core.view import View
from loopdeck.tui.canvas import Canvas
from loopdeck.tui.marks import agent_mark
from loopdeck.tui.rows import Row, first_fitting, fit, on, spread, width_of
from loopdeck.tui.turn_rows import terse_usage

_MARKS = {
    Standing.PASSED: ("✓", "success", ""),
    Standing.SKIPPED: ("–", "muted", "muted strike"),
    Standing.AHEAD: ("○", "muted", "muted"),
}
# From roomy to terse: the link between phases, the one that stands for the way back to Verify,
# and whether phases other than the current one keep their names.
_DENSITIES = (
    (" ──── ", " ⇄ ", True),
    (" ── ", " ⇄ ", True),
    (" ─ ", " ⇄ ", True),
    (" ", " ⇄ ", True),
    (" ", "⇄", True),
    (" ─ ", " ⇄ ", False),
    (" ", "⇄", False),
)


class Masthead(Canvas):
    def __init__(self, view: View, clock: Clock, badge: str) -> None:
        super().__init__()
        self.view, self.clock, self.badge = view, clock, badge

    def draw(self, width: int, height: int) -> list[Row]:
        rows = [on("raised", self._heading(width))]
        if self.view.loop:
            pipeline, way_back = self._pipeline(self.view.loop, width, roomy=height >= 4)
            rows += [[], pipeline, way_back] if height >= 4 else [pipeline]
        return rows

    def _heading(self, width: int) -> Row:
        view = self.view
        brand: Row = [(" loopdeck ", "background bold on accent")] if width >= 60 else []
        goal = (view.loop.task or "(no goal)", "bold") if view.loop else ("no loop yet", "muted")
        facts: Row = []
        if self.badge:
            facts += [
                (self.badge if width >= 110 else self.badge.partition(":")[0], "warning"),
                ("  ", ""),
            ]
        if view.onlookers > 1:
            facts.append((f"{view.onlookers} watching  ", "info"))
        drive = self._drive(view.drive, width // 2 - width_of(facts)) if view.drive else []
        facts += [*self._agents(width // 2 - width_of(drive)), *drive]
        checkout = self._checkout()
        # Beside a drive, the checkout gives way to the goal.
        needed = width_of([*brand, goal, *facts, *checkout]) + 2
        if width >= 70 and (not drive or needed <= width):
            facts += checkout
        if facts:
            facts[-1] = (facts[-1][0][:-1], facts[-1][1])
        return spread([*brand, (" ", ""), goal], facts, width)

    def _drive(self, drive: Drive, room: int) -> Row:
        """Who works on what, while it lasts, and what all of it has cost."""
        spent = drive.usage.describe()
        long: Row = [(f"{spent}  ", "")] if spent else []
        short: Row = [(f"{terse_usage(drive.usage)}  ", "")] if spent else []
        if drive.ending:
            return first_fitting(room // 2, long, short)
        turns = drive.running_turns
        mark = (
            ("● ", "success") if turns else ("◆ ", "accent") if drive.waiting else ("○ ", "muted")
        )
        name: Row = [mark, (shorten(drive.agent, 16), "")]
        idle = "waiting" if drive.waiting else self.view.pause or "between turns"
        subjects = ", ".join(turn.subject for turn in turns)
        doing: Row = [(f" on {subjects}  " if turns else f" {idle}  ", "muted")]
        tally: Row = [(f" ×{len(turns)}  " if len(turns) > 1 else "  ", "muted")]
        return first_fitting(
            room,
            [*name, *doing, *long],
            [*name, *doing, *short],
            [*name, *tally, *short],
            [*name, *tally],
        )

    def _agents(self, room: int) -> Row:
        view, now = self.view, self.clock.now()
        long, short, agents = Row(), Row(), view.other_agents
        for agent in agents:
            mark, style = agent_mark(agent, now)
            name: Row = [(f"{mark} ", style), (agent.name, "")]
            long += [*name, (f" {agent.describe(now)}  ", "muted" if style == "success" else style)]
            short += [*name, ("  ", "")]
        if unseen := [] if agents or view.drive else view.unseen_agents:
            short = [(f"○ {', '.join(unseen)} not seen  ", "muted")]
            long = [(f"○ {', '.join(unseen)} installed, not seen working  ", "muted")]
        if queued := sum(message.said for message in view.live.queued()):
            long, short = ([(f"» {queued} queued  ", "info"), *row] for row in (long, short))
        tally: Row = [(f"● {len(agents)}  ", "success")] if agents else []
        return first_fitting(room, long, short, tally)

    def _checkout(self) -> Row:
        loop, checkout = self.view.loop, self.view.survey.checkout
        if checkout:
            place = f"{shorten(checkout.branch, 24)} {checkout.commit[:7]}".strip()
            return [
                (place, "muted"),
                (f" +{checkout.dirty:,}" * bool(checkout.dirty) + "  ", "warning"),
            ]
        if loop and loop.last_commit:
            return [
                (loop.last_commit[:7], "muted"),
                (" dirty" * (not loop.git_clean) + "  ", "warning"),
            ]
        return []

    def _pipeline(self, loop: AutonomousLoop, width: int, *, roomy: bool) -> tuple[Row, Row]:
        last = loop.iteration >= loop.max_iterations
        count = (f"{loop.iteration}/{loop.max_iterations} ", "warning bold" if last else "bold")
        short: Row = [("↻ ", "muted"), count]
        long: Row = [("iteration ", "muted"), count]
        for link, two_way, named in _DENSITIES:
            row, verify, fix = self._phases(loop, link, link if roomy else two_way, named)
            if width_of(row) + width_of(short) < width:
                break
        looping = loop.iteration > 1 or loop.phase is LoopPhase.FIX
        way_back = fit([("╰─◀", "")], fix - verify, ("─", ""))
        line = " " * verify + "".join(text for text, _ in way_back) + "╯"
        iteration = first_fitting(width - width_of(row) - 2, long, short)
        return spread(row, iteration, width), [(line, "accent" if looping else "border")]

    def _phases(
        self, loop: AutonomousLoop, link: str, two_way: str, named: bool
    ) -> tuple[Row, int, int]:
        """The row, and the columns at which Verify and Fix stand in it."""
        row: Row = [(" ", "")]
        columns = {}
        for phase, standing in standings(loop, self.view.notes.visits).items():
            if phase is not LoopPhase.DESIGN:
                reached = standing is not Standing.AHEAD
                joint = two_way if phase is LoopPhase.RE_VALIDATE else link
                row.append((joint, "success" if reached else "muted" if "⇄" in joint else "border"))
            columns[phase] = width_of(row)
            if standing is Standing.CURRENT:
                columns[phase] += 1
                row += self._current(phase)
            else:
                mark, mark_style, style = _MARKS[standing]
                row += [(mark, mark_style), *([(" ", ""), (phase.label, style)] * named)]
        return row, columns[LoopPhase.VERIFY], columns[LoopPhase.FIX]

    def _current(self, phase: LoopPhase) -> Row:
        view = self.view
        if view.stop is not None:
            return [(f" ■ {phase.label} ", "background bold on error")]
        if view.done_unverified:
            return [(" ! Done ", "background bold on warning")]
        if phase is LoopPhase.DONE and view.proof is None:
            return [(" … Done ", "bold on selection")]
        if phase is LoopPhase.DONE:
            return [(" ✓ Done ", "background bold on success")]
        time = f" {age(self.clock.now() - view.phase_since)}" if view.phase_since else ""
        return [(f" ▶ {phase.label}{time} ", "background bold on accent")]
