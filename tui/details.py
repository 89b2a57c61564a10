"""The full story of a task, an issue, a gate or an event, laid out for a width."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from loopdeck.core.clock import Clock, moment_of
from loopdeck.core.drive.state import Drive
from loopdeck.core.live.state import Handoff
from loopdeck.core.loop.location import Location
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.records import Issue, LoopTask
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.store.journal import Event
from loopdeck.core.text import printable, some
from loopdeck.core.verify.proof import Proof
from loopdeck.core.view import View
from loopdeck.tui.marks import SEVERITY, STATUS, verdict_mark
from loopdeck.tui.panel import Panel
from loopdeck.tui.panels.activity import Activity, speaker
from loopdeck.tui.panels.gates import GateList, GateRow
from loopdeck.tui.rows import Row, fit, on, paragraph
from loopdeck.tui.turn_rows import turn_mark, turn_result, turn_time

Details = tuple[str, Callable[[int], list[Row]]]  # a heading, and the rows at a width

_MOST_LISTED = 50


def describe_selection(panel: Panel[Any], view: View, clock: Clock) -> Details:
    if panel.subject is not None:
        return describe(panel.subject, view)
    if isinstance(panel, Activity) and panel.event:
        return "Event", partial(_event, panel.event, clock)
    if isinstance(panel, GateList) and panel.selected:
        return f"Gate: {panel.selected.gate.label}", partial(_gate, panel.selected, view)
    return describe_loop(view)


def describe(subject: LoopTask | Issue, view: View) -> Details:
    if isinstance(subject, LoopTask):
        assert view.plan is not None
        return f"Task {subject.id}", partial(_task, subject, view.plan, view.drive)
    location = Location.parse(subject.location)
    source = location.excerpt(view.project.root)
    return f"Issue #{subject.number}", partial(_issue, subject, source, location.line)


def describe_loop(view: View) -> Details:
    lines = view.loop.diagnostic().replace("# Diagnostic: ", "# ", 1) if view.loop else ""
    survey = view.survey
    for heading, items in (
        ("Changed since the gates began", survey.changed if view.proof is Proof.STALE else ()),
        ("Queued for the agent", [m.text for m in view.live.queued() if m.said]),
        ("Open alerts", [alert.message for alert in survey.alerts]),
        ("Accepted alerts", survey.accepted),
    ):
        listed = "".join(f"- {printable(item)}\n" for item in items[:500])
        lines += f"\n## {heading}\n\n{listed}" if items else ""
    return (
        "Diagnostic",
        lambda width: (
            _handoff(view.live.handoff, width)
            + (_drive(view.drive, width) if view.drive else [])
            + [
                row
                for line in lines.splitlines()
                for row in (
                    paragraph(
                        line.lstrip("# "), "accent bold" if line[:2] == "##" else "bold", width
                    )
                    if line.startswith("#")
                    else paragraph(line.removeprefix("- "), "", width) or [[]]
                )
            ]
        ),
    )


def _handoff(handoff: Handoff | None, width: int) -> list[Row]:
    if handoff is None:
        return []
    log = [on("raised", fit(row, width)) for row in paragraph(handoff.log, "", width)]
    return [*paragraph(f"Handed off: {handoff.why}", "warning bold", width), *log, []]


def _drive(drive: Drive, width: int) -> list[Row]:
    denials = (
        row
        for denial in drive.denials[-_MOST_LISTED:]
        for text, style in ((denial.tool, "warning"), (denial.way_to_allow, ""))
        for row in paragraph(text, style, width)
    )
    rows = [
        *_section("Denied to the agent", denials),
        *_section("Design", paragraph(drive.design, "", width)),
    ]
    return [*rows[1:], []] if rows else []


def _section(title: str, rows: Iterable[Row]) -> list[Row]:
    rows = list(rows)
    return [[], [(title, "accent bold")], *rows] if rows else []


def _task(task: LoopTask, plan: Plan, drive: Drive | None, width: int) -> list[Row]:
    mark, style = STATUS[task.status]
    state: Row = [(f"{mark} {task.status}", f"{style} bold")]
    if task.commit_hash:
        state.append((f"  commit {task.commit_hash[:12]}", "muted"))
    if drive and task.id in drive.by_task:
        state.append((f"  {drive.by_task[task.id].describe()}", "muted"))
    rows = [*paragraph(task.headline, "bold", width), state]
    if task.status is TaskStatus.PENDING or task.id in plan.faults:
        obstacle = plan.obstacle(task)
        verdict = (
            (f"Cannot start: {obstacle}.", "warning") if obstacle else ("Can start.", "success")
        )
        rows += paragraph(*verdict, width)

    batch = plan.batch_of(task)
    collisions = [
        row
        for conflict in plan.conflicts(batch).get(task.id, [])[:_MOST_LISTED]
        for row in paragraph(
            f"⚠ {some([name for name in conflict.tasks if name != task.id], 8)}"
            f" on {some(conflict.files, 8)}",
            "warning",
            width,
        )
    ]
    files = [row for path in task.touches_files[:500] for row in paragraph(path, "", width)]
    undeclared = [
        row for path in plan.edited.get(task.id, ()) for row in paragraph(path, "", width)
    ]
    return [
        *rows,
        *_section("Turns", _turns(task, drive, width) if drive else ()),
        *_section("Detail", paragraph(task.description.lstrip().partition("\n\n")[2], "", width)),
        *_section("Waits for", _tasks(task.depends_on, plan)),
        *_section("Unblocks", _tasks(plan.dependents.get(task.id, []), plan)),
        *_section("Collides with", collisions),
        *_section("Files", files),
        *_section("Edited, though not declared", undeclared),
        *_section("Done when", paragraph(task.verification, "", width)),
    ]


def _turns(task: LoopTask, drive: Drive, width: int) -> Iterable[Row]:
    for turn in [turn for turn in drive.turns if turn.task == task.id][-_MOST_LISTED:]:
        time = "" if turn.ended is None else turn_time(turn, drive, turn.ended)
        facts = " · ".join(filter(None, (turn.agent, time, turn.usage.describe())))
        yield [turn_mark(turn, drive), (f" turn {turn.number}  ", ""), (facts, "muted")]
        yield from ([("  ", ""), *row] for row in paragraph(*turn_result(turn, drive), width - 2))


def _tasks(ids: Sequence[str], plan: Plan) -> Iterable[Row]:
    for name in ids[:_MOST_LISTED]:
        if task := plan.by_id.get(name):
            yield [STATUS[task.status], (f" {name} ", "muted"), (task.headline, "")]
        else:
            yield [(f"? {name} is not in the plan", "error")]
    if len(ids) > _MOST_LISTED:
        yield [(f"and {len(ids) - _MOST_LISTED:,} more", "muted")]


def _issue(issue: Issue, source: list[tuple[int, str]], line: int | None, width: int) -> list[Row]:
    state: Row = [SEVERITY[issue.severity], ("  ", ""), verdict_mark(issue)]
    if issue.fix_commit:
        state.append((f" in {issue.fix_commit[:12]}", "muted"))
    if issue.reproducible:
        state.append(("  reproducible", "muted"))
    digits = len(str(source[-1][0])) if source else 0
    code = []
    for number, text in source:
        gutter = (f"▶ {number:>{digits}} ", "error bold") if number == line else None
        row: Row = [gutter or (f"  {number:>{digits}} ", "muted"), (text.expandtabs(4), "")]
        code.append(on("selection" if gutter else "raised", fit(row, width)))
    return [
        *paragraph(issue.description, "bold", width),
        state,
        *paragraph(issue.verdict_reason or "", "muted", width),
        *_section("Where", [*paragraph(issue.location, "", width), *code]),
        *_section("Evidence", paragraph(issue.evidence, "", width)),
        *_section("Fix", paragraph(issue.fix_approach, "", width)),
    ]


def _gate(row: GateRow, view: View, width: int) -> list[Row]:
    if not row.command:
        advice = f'To set it up, add to loopdeck.toml:\n\n[gates]\n{row.gate} = "COMMAND"'
        return paragraph(advice, "muted", width)
    checks = view.gates.checks if view.gates else ()
    origin = next((check.origin for check in checks if check.command == row.command), "")
    return [
        *paragraph(f"$ {row.command}", "bold", width),
        *_section("Chosen because of", paragraph(origin, "", width)),
        *_section("Last run", paragraph(row.shown.check.summary if row.shown else "", "", width)),
    ]


def _event(event: Event, clock: Clock, width: int) -> list[Row]:
    when = clock.format(moment_of(event.at), "%Y-%m-%d %H:%M:%S")
    return [[speaker(event), (f"  {when}", "muted")], [], *paragraph(event.text, "", width)]
