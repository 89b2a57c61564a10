"""Commands that only read."""

from typing import TYPE_CHECKING

import click

from loopdeck.cli.common import Command, json_option, project, say_json, styled
from loopdeck.core.clock import Clock, moment_of
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus
from loopdeck.core.text import age, printable, shorten, some

if TYPE_CHECKING:
    from loopdeck.core.loop.machine import AutonomousLoop
    from loopdeck.core.view import View

PROOF_COLOURS = {"verified": "green", "red": "red", "none": None}


@click.command(cls=Command)
@json_option
@click.option("--line", is_flag=True, help="Print one line, for a tmux status bar.")
@click.option("--diagnostic", is_flag=True, help="Print what is left to do, in Markdown.")
def status(as_json: bool, line: bool, diagnostic: bool) -> None:
    """Summarise the loop."""
    from loopdeck.core.feed import Feed

    if as_json + line + diagnostic > 1:
        raise click.UsageError("Choose one of --json, --line and --diagnostic.")
    feed = Feed(project(), read_only=True)
    loop, _ = feed.store.require()
    view = feed.glance()
    if as_json:
        supervisor: dict[str, object] = {
            "proof": view.proof,
            "alerts": [],
            "edit_gate": {"edits": 0, "pending": False, "failures": 0},
            "handoff": None,
        }
        say_json({**loop.model_dump(), "supervisor": supervisor})
    elif diagnostic:
        click.echo("\n".join(map(printable, loop.diagnostic().splitlines())))
    else:
        click.echo(_line(loop, view) if line else "\n".join(_summary(loop, view)))


def _phase(loop: "AutonomousLoop", view: "View") -> str:
    if view.done_unverified:
        return "Done, unverified"
    return loop.phase.label if loop.started else "not started"


def _line(loop: "AutonomousLoop", view: "View") -> str:
    assert view.plan is not None
    parts = ["STOPPED"] if view.stop is not None else ["BLOCKED"] if loop.blocker else []
    parts.append(f"{_phase(loop, view)} {loop.iteration}/{loop.max_iterations}")
    if loop.tasks:
        parts.append(f"{view.plan.done}/{len(loop.tasks)} tasks")
    if open_issues := sum(issue.is_open() for issue in loop.issues):
        parts.append(f"{open_issues} open")
    parts.append("gates running" if view.verifying else f"proof {view.proof}")
    # tmux reads `#` as the start of a format or a style, and `##` as the character.
    return " · ".join([*parts, printable(shorten(loop.task, 40)).replace("#", "##")])


def _summary(loop: "AutonomousLoop", view: "View") -> list[str]:
    plan = view.plan
    assert plan is not None
    timed = view.phase_since and loop.started and loop.phase is not LoopPhase.DONE
    time = f" for {age(Clock().now() - (view.phase_since or 0))}" if timed else ""
    running = [task.id for task in loop.tasks if task.status is TaskStatus.RUNNING]
    failed = [task.id for task in loop.tasks if task.status is TaskStatus.FAILED]
    conflicts = [
        f"{some(conflict.tasks)} on {some(conflict.files)}"
        for batch in loop.batches
        if batch.progress() is not TaskStatus.DONE
        for conflict in batch.conflicts()
    ]
    untriaged = sum(issue.awaits_verdict() for issue in loop.issues)
    facts = [
        ("stopped", view.stop, "red"),
        ("blocked", None if view.stop else loop.blocker, "yellow"),
        (
            "phase",
            f"{_phase(loop, view)}{time}, iteration {loop.iteration}/{loop.max_iterations}",
            None,
        ),
        (
            "tasks",
            f"{plan.done}/{len(loop.tasks)} done, {plan.batches_done}/{len(loop.batches)} batches",
            None,
        ),
        ("running", some(running, 8), None),
        ("failed", some(failed, 8), "red"),
        *(("conflict", conflict, "yellow") for conflict in conflicts[:5]),
        *(("fault", fault, "red") for fault in list(dict.fromkeys(plan.faults.values()))[:5]),
        (
            "issues",
            f"{len(loop.confirmed_issues())} to fix, {untriaged} to triage, "
            f"{loop.fixed_issue_count()} fixed",
            None,
        ),
        ("proof", view.proof.value, PROOF_COLOURS.get(view.proof, "yellow")),
        ("agent", some([f"{agent.name} (pid {agent.pid})" for agent in view.agents]), None),
    ]
    lines = (f"{name:<9}{styled(text, colour)}" for name, text, colour in facts if text)
    return [styled(loop.task, bold=True), *lines]


@click.command(cls=Command)
@click.option("-n", "limit", type=click.IntRange(1), metavar="N", help="Only the last N events.")
@json_option
def log(limit: int | None, as_json: bool) -> None:
    """Print the history: who did what, and when."""
    from loopdeck.core.store.journal import JournalReader, parse_event
    from loopdeck.core.store.store import Store

    here = project()
    store = Store(here)
    events = [parse_event(line) for line in JournalReader(here).read()[-(limit or 0) :]]
    events = [event for event in events if event.kind != "torn"]
    events += store.read().events  # a foreign write that nothing has journalled yet
    if not events:
        store.require()
    events = events[-(limit or 0) :]
    if as_json:
        say_json([event._asdict() for event in events])
        return
    for event in events:
        when = Clock().format(moment_of(event.at), "%Y-%m-%d %H:%M:%S")
        click.echo(styled(f"{when}  {event.who:<8}  {event.text}"))
