"""Keys that run the gates, and accept their alerts."""

import asyncio

from loopdeck.core.errors import Refused
from loopdeck.core.store.journal import OPERATOR
from loopdeck.core.verify.background import BackgroundRun
from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.runs import cancel_run
from loopdeck.tui.app import Dashboard
from loopdeck.tui.forms import Field, Form
from loopdeck.tui.keymap import key_of


def verify(app: Dashboard, only: Gate | None = None) -> None:
    if app.changes.run:
        app.changes.run.cancel()
    elif app.view.verifying:
        cancel_run(app.view.project)
    else:
        app.changes.run = BackgroundRun(app.view.project, OPERATOR, only)
        app.changes.later(_see_through(app, app.changes.run))


def verify_one(app: Dashboard) -> None:
    row = app.deck.gates.selected
    if app.changes.run or app.view.verifying:
        raise Refused(f"The gates are running. Press {key_of('verify')} to cancel them.")
    if row is None:
        raise Refused(f"Select a gate first, in the gates ({key_of('show_gates')}).")
    verify(app, row.gate)


async def _see_through(app: Dashboard, run: BackgroundRun) -> None:
    try:
        await asyncio.to_thread(run.wait)
    finally:
        run.cancel()  # the dashboard may be quitting
        app.changes.run = None
        app.watcher.wake()


async def accept(app: Dashboard) -> None:
    alerts = app.view.survey.alerts

    async def submit(reason: str) -> None:
        await app.changes.make(lambda supervisor: supervisor.accept(reason, alerts), announce=False)

    intro = "\n".join(f"⚠ {alert.message}" for alert in alerts[:200])
    fields = [Field("Reason", placeholder="optional")]
    await app.push_screen(Form("Accept these alerts?", fields, submit, verb="accepts", intro=intro))
