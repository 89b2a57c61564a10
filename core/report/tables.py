"""The report's tables: phases, tasks, issues and runs of the gates."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC

from loopdeck.core.clock import Clock
from loopdeck.core.drive.state import Usage
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.records import Issue
from loopdeck.core.loop.vocabulary import IssueSeverity, LoopPhase, TaskStatus
from loopdeck.core.report.model import Cell, Column, Table, Tone
from loopdeck.core.report.privacy import Wording
from loopdeck.core.text import age, count, duration, some
from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.runs import CheckState, Run
from loopdeck.core.view import View

_LONG_PLAN = 100  # tasks
_STATUS_TONES: dict[TaskStatus, Tone] = {
    TaskStatus.PENDING: "muted",
    TaskStatus.RUNNING: "warn",
    TaskStatus.FAILED: "bad",
    TaskStatus.DONE: "good",
}


def moment(at: float) -> str:
    return Clock(zone=UTC).format(at, "%Y-%m-%d %H:%M UTC")


def span(seconds: float) -> str:
    return duration(seconds) if seconds < 3600 else age(seconds)


def commit_cell(commit: str | None, say: Wording) -> Cell:
    text = say.text(commit, 16)  # an agent may have written anything there
    return Cell(text[:7] if text[:7].isalnum() else text, code=True)


def _tally(words: Iterable[str]) -> str:
    return ", ".join(f"{number:,} {word}" for word, number in Counter(words).most_common())


def stays(view: View, until: float) -> dict[LoopPhase, list[float]]:
    """How long each visit to each phase lasted. Done is an end, so it takes no time."""
    visits = view.notes.visits
    found: dict[LoopPhase, list[float]] = {}
    for visit, end in zip(visits, [*(later.at for later in visits[1:]), until], strict=False):
        if visit.phase is not LoopPhase.DONE:
            found.setdefault(visit.phase, []).append(max(end - visit.at, 0))
    return found


def phases(view: View, until: float) -> Table:
    found = stays(view, until)
    total = sum(map(sum, found.values()))
    rows = [
        (
            Cell(phase.label),
            Cell(str(len(times))),
            Cell(span(sum(times))),
            Cell(f"{(share := sum(times) / (total or 1)):.0%}", share=share),
        )
        for phase, times in sorted(found.items())
    ]
    watched = all(visit.witnessed for visit in view.notes.visits)
    summary = "" if watched else "As far as loopdeck saw: the agent may have moved unwatched."
    columns = [Column("Phase"), Column("Visits", "number"), Column("Time", "number")]
    return Table(
        "Time per phase",
        summary if rows else "Not recorded.",
        [*columns, Column("Share", "prose")],
        rows,
    )


def tasks(view: View, loop: AutonomousLoop, say: Wording) -> Table:
    spent = view.drive.by_task if view.drive else {}
    listed = loop.tasks
    if len(listed) > _LONG_PLAN:  # nobody reads that far, and a renderer may cut it
        listed = sorted(listed, key=lambda task: task.status is TaskStatus.DONE)
    rows, nothing = [], Usage()
    for task in listed:
        usage = spent.get(task.id, nothing)
        tokens = usage.tokens_in + usage.tokens_out
        rows.append(
            (
                Cell(say.text(task.id, 40)),
                Cell(say.text(task.headline)),
                Cell(task.status.label, _STATUS_TONES[task.status]),
                commit_cell(task.commit_hash, say),
                Cell(f"{tokens:,}" if tokens else ""),
                Cell(f"${usage.cost_usd:.2f}" if usage.cost_usd else ""),
            )
        )
    columns = [Column("Id"), Column("Task", "prose"), Column("Status"), Column("Commit")]
    return Table(
        "Tasks",
        f"{_tally(task.status.label for task in listed) or 'None'}.",
        [*columns, Column("Tokens", "number"), Column("Cost", "number")],
        rows,
    )


def issues(loop: AutonomousLoop, say: Wording) -> Table:
    listed = sorted(loop.issues, key=lambda issue: (not issue.is_open(), -issue.severity.rank))
    rows = [
        (
            Cell(str(issue.number)),
            Cell(
                say.text(issue.description),
                note=say.text(issue.location, 200),
                log=say.log(issue.evidence),
            ),
            Cell(issue.severity.label, "bad" if _is_grave(issue) else ""),
            Cell(_standing(issue), _tone(issue)),
            Cell(say.text(issue.verdict_reason)),
            commit_cell(issue.fix_commit, say),
        )
        for issue in listed
    ]
    columns = [Column("No."), Column("Issue", "prose"), Column("Severity"), Column("Verdict")]
    return Table(
        "Issues",
        f"{_tally(map(_standing, listed)) or 'None'}.",
        [*columns, Column("Reason", "prose"), Column("Fix")],
        rows,
    )


def _is_grave(issue: Issue) -> bool:
    return issue.is_open() and issue.severity is IssueSeverity.CRITICAL


def _standing(issue: Issue) -> str:
    return issue.standing().replace("_", " ")


def _tone(issue: Issue) -> Tone:
    if issue.is_open():
        return "bad" if issue.needs_fix() else "warn"
    return "good" if issue.fixed else "muted"


def gate_history(view: View, say: Wording) -> Table:
    rows = [
        (
            Cell(str(run.number)),
            Cell(moment(run.started)),
            *(_gate_cell(run, gate, say) for gate in Gate),
            Cell("" if run.seconds is None else span(run.seconds)),
        )
        for run in reversed(view.runs)
    ]
    summary = "loopdeck has no record of running them."
    if view.runs:
        summary = f"{count(len(rows), 'run')}, newest first: {_tally(map(_result, view.runs))}."
        used = {check.gate for run in view.runs for check in run.checks}
        if unused := [gate.label for gate in Gate if gate not in used]:
            summary += f" Never run: {', '.join(unused)}."
    gates = [Column(gate.label.capitalize(), "prose") for gate in Gate]
    columns = [Column("Run"), Column("Started"), *gates, Column("Time", "number")]
    return Table("Gate history", summary, columns, rows)


def _result(run: Run) -> str:
    return run.outcome().partition(":")[0].replace(", alone", " alone")


def _gate_cell(run: Run, gate: Gate, say: Wording) -> Cell:
    if not (checks := [check for check in run.checks if check.gate is gate]):
        return Cell()
    states = [check.state for check in checks if check.state is not CheckState.PASSED]
    state = CheckState.FAILED if CheckState.FAILED in states else (*states, CheckState.PASSED)[0]
    tone: Tone = "bad" if state is CheckState.FAILED else "muted" if states else "good"
    remarks = [check.summary for check in checks]
    remarks += [f"flaky: {some(check.flaky)}" for check in checks if check.flaky]
    note = say.text("; ".join(filter(None, remarks)), 200)
    return Cell(state.replace("_", " "), tone, note=note)


def commands(view: View, say: Wording) -> Table:
    """Only for a report that was asked to hold them."""
    used: dict[tuple[Gate, str], list[int]] = {}
    for run in view.runs:
        for check in run.checks:
            used.setdefault((check.gate, check.command), []).append(run.number)
    rows = [
        (Cell(gate.label), Cell(say.text(command, 2000), code=True), Cell(str(numbers[-1])))
        for (gate, command), numbers in used.items()
    ]
    columns = [Column("Gate"), Column("Command", "prose"), Column("Last run", "number")]
    return Table("Commands", "", columns, rows)
