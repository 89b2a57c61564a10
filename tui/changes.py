"""Carrying out what the keys ask of the supervisor: in order, and off the screen's thread."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from loopdeck.core.errors import LoopError, explain
from loopdeck.core.phases import Unproven
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.verify.background import BackgroundRun
from loopdeck.tui.keymap import key_of

if TYPE_CHECKING:
    from loopdeck.tui.app import Dashboard

Change = Callable[[Supervisor], str]


class Changes:
    def __init__(self, app: "Dashboard") -> None:
        self.app = app
        self._supervisor = Supervisor(app.feed.project)
        self._turn = asyncio.Lock()  # changes happen in the order of their keys
        self.run: BackgroundRun | None = None  # of the gates, if this dashboard started it

    async def make(self, change: Change, *, announce: bool = True) -> None:
        async with self._turn:
            try:
                said = await asyncio.to_thread(change, self._supervisor)
            finally:
                await self.app.look_again()
        if announce:
            self.app.tell(said)

    async def settled(self) -> None:
        """Wait for earlier keys, so that the next one acts on what they did."""
        await asyncio.sleep(0)  # lets the last key's worker take its turn
        with suppress(TimeoutError):
            async with asyncio.timeout(1), self._turn:
                return

    def later(self, work: Awaitable[object]) -> None:
        """Carry on without holding up the keys."""

        async def report_refusal() -> None:
            try:
                await work
            except Unproven as error:
                ways = {"verify": "verifies", "accept": "accepts alerts", "force": "forces Done"}
                keys = " · ".join(f"{key_of(id)} {does}" for id, does in ways.items())
                self.app.refuse(f"{error.missing}\n{keys}")
            except (LoopError, OSError) as error:
                self.app.refuse(explain(error))

        self.app.run_worker(report_refusal())

    def quietly(self, change: Change) -> None:
        """For a change that shows on the screen by itself."""
        self.later(self.make(change, announce=False))
