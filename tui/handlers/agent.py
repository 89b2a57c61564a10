"""Keys that stop, hold and steer the agent."""

import asyncio
import re
from functools import partial

from loopdeck.core import steering
from loopdeck.core.errors import BadInput
from loopdeck.core.loop.machine import MOST_ITERATIONS
from loopdeck.core.stop import emergency_stop
from loopdeck.core.store.journal import OPERATOR
from loopdeck.core.supervisor import Supervisor
from loopdeck.tui.app import Dashboard
from loopdeck.tui.forms import Field, Form


async def stop(app: Dashboard) -> None:
    if app.screen.has_class("danger"):
        return

    async def submit(reason: str) -> None:
        app.changes.later(_stop(app, reason))

    intro = "Ends the agent, all that it started, and any running gates."
    fields = [Field("Reason", placeholder="optional")]
    await app.push_screen(
        Form("Emergency stop", fields, submit, verb="stops", intro=intro, danger=True)
    )


async def _stop(app: Dashboard, reason: str) -> None:
    # A stop never waits its turn.
    said = await asyncio.to_thread(emergency_stop, app.feed.project, OPERATOR, reason)
    app.watcher.wake()
    app.tell(said)


async def resume(app: Dashboard) -> None:
    view, driver = app.view, app.driver
    loop = view.loop

    def carry_on(supervisor: Supervisor, limit: int | None = None) -> str:
        said = supervisor.resume(limit) if view.held else "resumed"
        if driver and view.restartable and not driver.running:
            driver.restart()
        return said

    if loop is None or not (view.held and loop.at_iteration_limit()):
        app.changes.quietly(carry_on)
        return

    async def submit(limit: str) -> None:
        if not re.fullmatch(r"[0-9]{1,9}", limit):
            raise BadInput(f"The limit is a whole number, up to {MOST_ITERATIONS}.")
        await app.changes.make(partial(carry_on, limit=int(limit)))

    intro = f"All {loop.max_iterations} iterations are spent. Allow more?"
    fields = [Field("New limit", str(min(loop.iteration + 2, MOST_ITERATIONS)))]
    await app.push_screen(Form("Resume", fields, submit, verb="resumes", intro=intro))


def pause(app: Dashboard) -> None:
    app.changes.later(app.changes.make(lambda s: steering.pause(s.project, s.who)))


async def steer(app: Dashboard) -> None:
    async def submit(text: str) -> None:
        await app.changes.make(lambda s: steering.say(s.project, s.who, text))

    fields = [Field("Message", placeholder="reaches the agent at its next step")]
    await app.push_screen(Form("Tell the agent", fields, submit, verb="sends"))
