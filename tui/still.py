"""A dashboard whose picture depends on the contents of one state file, and on nothing else."""

import asyncio
import os
import shutil
import tempfile
import weakref
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from textual import events
from textual.app import App

from loopdeck.core.clock import Clock, moment_of, timestamp
from loopdeck.core.errors import BadInput, Unreadable
from loopdeck.core.feed import Feed
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.project import Project
from loopdeck.core.store import codec
from loopdeck.core.watcher import Watcher
from loopdeck.themes import DEFAULT, load_theme
from loopdeck.tui.app import Dashboard

_UNDATED = datetime(2025, 1, 1, 12, tzinfo=UTC).timestamp()


def still_dashboard(state: str | os.PathLike[str], *, theme: str = DEFAULT) -> App[None]:
    """A read-only dashboard on a state file, with the clock stopped at its `updated_at`.

    Raises `LoopError` if the file cannot be read or there is no such theme.
    """
    return _Still(_read(Path(state)), load_theme(theme or DEFAULT).name)


def still_picture(
    state: str | os.PathLike[str], size: tuple[int, int] = (120, 36), theme: str = DEFAULT
) -> str:
    """`still_dashboard` as SVG. The size is in columns and rows."""

    async def shoot() -> str:
        app = still_dashboard(state, theme=theme)
        async with app.run_test(size=size) as pilot:
            await pilot.pause()
            return app.export_screenshot(simplify=True)

    return asyncio.run(shoot())


def _read(path: Path) -> AutonomousLoop:
    if not path.is_file():
        raise BadInput(f"There is no state file at {path.absolute()}.")
    try:
        if excess := codec.too_large(path.stat().st_size):
            raise Unreadable(excess)
        return codec.decode(path.read_bytes(), timestamp(_UNDATED))
    except Unreadable as error:
        raise Unreadable(f"{path} cannot be read: {error}.") from None


def _moment(stamp: str) -> float:
    """A time that names no zone counts as UTC here, not as the machine's."""
    if moment_of(stamp) is None:
        return _UNDATED
    written = datetime.fromisoformat(stamp.upper())
    return written.replace(tzinfo=written.tzinfo or UTC).timestamp()


class _Still(Dashboard):
    """Shows a copy in an empty folder, away from any history, settings, sources and git."""

    def __init__(self, loop: AutonomousLoop, theme: str) -> None:
        project = Project.at(Path(tempfile.mkdtemp(prefix="loopdeck-still-")))
        self._discard = weakref.finalize(self, shutil.rmtree, project.root, ignore_errors=True)
        moment = _moment(loop.updated_at)
        loop.updated_at = timestamp(moment)
        project.store.mkdir()
        project.state.write_bytes(codec.encode_within_limits(loop))
        os.utime(project.state, (moment, moment))  # the activity is dated by this
        with patch.dict(os.environ):
            os.environ.pop("NO_COLOR", None)  # Textual reads it here, and has no argument for it
            super().__init__(project, read_only=True, theme=theme, clock=Clock(lambda: moment, UTC))
        self.feed = Feed(project, read_only=True)  # one that looks for no installed agents
        self.watcher = Watcher(self.feed, self._deliver)

    def on_mount(self) -> None:
        self.feed.look()  # a first look would clear the activity that catching up adds
        self._deliver(replace(self.feed.catch_up(), gates=None))  # unknown, which is not "none"

    def on_ready(self, event: events.Ready) -> None:  # type: ignore[override]
        event.prevent_default()  # nothing will change, so nothing is watched

    def on_unmount(self) -> None:
        self._discard()
