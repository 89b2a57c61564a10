import asyncio
import functools
import time
from contextlib import asynccontextmanager

from loopdeck.tui.app import Dashboard


def synchronously(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


class Operator:
    """A person at a dashboard: presses keys, and reads the screen."""

    def __init__(self, pilot):
        self.pilot, self.app, self.deck = pilot, pilot.app, pilot.app.deck

    @property
    def loop(self):
        return self.app.view.loop

    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def line_with(self, text):
        return next(line for line in self.text().splitlines() if text in line)

    def told(self):
        return " ".join(notification.message for notification in self.app._notifications)

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def type(self, text):
        await self.press(*text)

    async def until(self, condition):
        deadline = time.monotonic() + 15
        while not condition():
            assert time.monotonic() < deadline, f"timed out\n{self.text()}\n{self.told()}"
            await asyncio.sleep(0.01)

    async def sees(self, text):
        await self.until(lambda: text in self.text())

    async def is_told(self, text):
        await self.until(lambda: text in self.told())


@asynccontextmanager
async def dashboard(project, size=(140, 40), **options):
    app = Dashboard(project, **options)
    async with app.run_test(size=size, notifications=True) as pilot:
        await app.caught_up()
        await pilot.pause()
        yield Operator(pilot)
