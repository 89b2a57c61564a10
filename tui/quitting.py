"""Leaving a dashboard whose own driver is still at work."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType

from loopdeck.core.errors import LoopError, explain
from loopdeck.tui.forms import Menu
from loopdeck.tui.own_driver import OwnDriver

if TYPE_CHECKING:
    from loopdeck.tui.app import Dashboard


class QuitMenu(Menu):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "choose('s')", priority=True)]

    def __init__(self, app: "Dashboard", driver: OwnDriver) -> None:
        choices: dict[str, tuple[str, Callable[[], object]]] = {
            "s": ("stop the run and quit", partial(_leave, app, driver.end, "Stopping the run…")),
            "d": (
                "detach: quit, and let it run",
                partial(_leave, app, driver.detach, "Detaching…"),
            ),
        }
        super().__init__("The run is still going", choices, hint="ctrl+c stops · esc stays")


def _leave(app: "Dashboard", part: Callable[[], None], meanwhile: str) -> None:
    async def leave() -> None:
        try:
            await asyncio.to_thread(part)
        except (LoopError, OSError) as error:
            app.leaving = False
            app.refuse(explain(error))
        else:
            app.exit()

    app.leaving = True
    app.tell(meanwhile)
    app.run_worker(leave())
