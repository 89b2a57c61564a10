"""The operator's command for "it needs you", from a run that may have no dashboard."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from loopdeck.core.attention import Attention, run_command
from loopdeck.core.errors import LoopError
from loopdeck.core.feed import Feed
from loopdeck.core.project import Project

_BEAT = 1  # seconds


@contextmanager
def calling(project: Project, command: str) -> Iterator[None]:
    if not command:
        yield
        return
    feed, over = Feed(project, read_only=True), Event()
    feed.glance()
    feed.survey_tree()
    attention = Attention(feed.glance())

    def follow() -> None:
        last, basis = False, feed.survey_basis()
        while not last:
            last = over.wait(_BEAT)
            with suppress(LoopError, OSError):
                feed.glance()
                if basis != (basis := feed.survey_basis()) or last:
                    feed.survey_tree()
                for need in attention.news(view := feed.glance()):
                    run_command(command, need, view)

    (thread := Thread(target=follow, daemon=True)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()
