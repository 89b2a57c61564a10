"""Commands that only read."""

import json
from contextlib import suppress
from itertools import chain, islice

import click

from loopdeck.cli.common import Command, json_option, project, say_json, styled
from loopdeck.core.clock import Clock, moment_of
from loopdeck.core.text import matches


@click.command(cls=Command)
@json_option
@click.option("--line", is_flag=True, help="Print one line, for a tmux status bar.")
@click.option("--diagnostic", is_flag=True, help="Print what is left to do, in Markdown.")
def status(as_json: bool, line: bool, diagnostic: bool) -> None:
    """Summarise the loop."""
    from loopdeck.cli.summary import status_line, summary
    from loopdeck.core.feed import Feed
    from loopdeck.core.store.codec import encode
    from loopdeck.core.supervisor import Supervisor

    if as_json + line + diagnostic > 1:
        raise click.UsageError("Choose one of --json, --line and --diagnostic.")
    feed = Feed(project(), read_only=True)
    with suppress(OSError):  # a store that cannot be written can still be read
        Supervisor(feed.project).catch_up()
    feed.store.require()
    view = feed.glance()
    if not line or view.proof is None:  # a status bar runs often, and shows only the proof
        while True:
            feed.survey_tree()
            if (view := feed.glance()).proof is not None:
                break
    loop = view.loop
    assert loop is not None
    if as_json:
        from loopdeck.core.verify.survey import keep_checkout

        gate = view.live.gate
        supervisor: dict[str, object] = {
            "proof": view.proof,
            "alerts": [alert.as_json() for alert in view.survey.alerts],
            "edit_gate": {"edits": gate.edits, "pending": gate.pending, "failures": gate.failures},
            "handoff": view.live.handoff and vars(view.live.handoff),
            "pause": view.pause,
            "queued": [message.text for message in view.live.queued() if message.said],
            "agents": [
                {"name": agent.name, "state": agent.state, "pid": agent.pid or None}
                for agent in view.agents
            ],
            "changed": view.survey.changed,
            "accepted": view.survey.accepted,
            "forced": view.notes.forced,
        }
        keep_checkout(loop := loop.model_copy(), view.survey.checkout)
        say_json({**json.loads(encode(loop, indent=None)), "supervisor": supervisor})
    elif diagnostic:
        click.echo(loop.diagnostic(), nl=False)
    else:
        click.echo(status_line(loop, view) if line else summary(loop, view))


@click.command(cls=Command)
@click.argument("words", nargs=-1)
@click.option("-n", "limit", type=click.IntRange(1), metavar="N", help="Only the last N events.")
@json_option
def log(words: tuple[str, ...], limit: int | None, as_json: bool) -> None:
    """Print the history: who did what, and when. WORDS keep the events that have them all."""
    from loopdeck.core.store.journal import JournalReader, parse_event
    from loopdeck.core.store.store import Store

    here = project()
    store = Store(here)
    newest_first = map(parse_event, reversed(JournalReader(here).read()))
    unjournalled = reversed(store.read().events)  # a foreign write that nothing has seen yet
    wanted = [word.lower() for word in words]
    found = (
        event
        for event in chain(unjournalled, newest_first)
        if event.kind != "torn" and matches(wanted, " ".join(event[1:]))
    )
    if not (events := list(islice(found, limit))[::-1]):
        store.require()
    if as_json:
        say_json([event._asdict() for event in events])
        return
    clock, lines = Clock(), []
    for event in events:
        when = clock.format(moment_of(event.at), "%Y-%m-%d %H:%M:%S")
        lines.append(styled(f"{when}  {event.by or event.who:<8}  {event.text}") + "\n")
    click.echo("".join(lines), nl=False)
