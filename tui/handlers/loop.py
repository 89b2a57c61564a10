"""Keys that move, name and mend the loop."""

from collections.abc import Callable
from functools import partial

from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.supervisor import Supervisor
from loopdeck.tui.app import Dashboard
from loopdeck.tui.forms import Field, Form, Menu


async def advance(app: Dashboard) -> None:
    if app.view.loop is None:
        await new_loop(app)
    else:
        app.changes.quietly(Supervisor.advance)


async def new_loop(app: Dashboard) -> None:
    intro = "The current loop goes to .loopdeck/archive." if app.view.loop else ""
    fields = [Field("Goal", placeholder="what the agent should achieve")]

    async def submit(goal: str) -> None:
        await app.changes.make(lambda supervisor: supervisor.init(goal), announce=False)

    await app.push_screen(Form("Start a loop", fields, submit, verb="starts", intro=intro))


async def jump(app: Dashboard) -> None:
    def go(phase: LoopPhase) -> None:
        app.changes.quietly(lambda supervisor: supervisor.set_phase(phase))

    choices: dict[str, tuple[str, Callable[[], object]]] = {
        str(phase.rank + 1): (phase.label, partial(go, phase)) for phase in LoopPhase
    }
    await app.push_screen(Menu("Jump to a phase", choices))


def restore(app: Dashboard) -> None:
    view = app.view

    def put_back(supervisor: Supervisor) -> str:
        if view.loop:
            supervisor.store.fall_back_on(view.notes, view.loop)
        return supervisor.restore()

    app.changes.later(app.changes.make(put_back))


async def name_loop(app: Dashboard) -> None:
    async def submit(goal: str) -> None:
        await app.changes.make(lambda supervisor: supervisor.name(goal), announce=False)

    intro = "The name is shown in reports, the window's title and the tmux line."
    fields = [Field("Name", app.view.public_goal, "what the loop is for")]
    await app.push_screen(Form("Name the loop", fields, submit, intro=intro))


async def force(app: Dashboard) -> None:
    async def submit(reason: str) -> None:
        await app.changes.make(lambda s: s.set_phase(LoopPhase.DONE, reason), announce=False)

    intro = "Ends the loop whatever is missing. The reason stays on show."
    await app.push_screen(Form("Force Done", [Field("Reason")], submit, verb="forces", intro=intro))
