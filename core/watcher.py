"""Keeping a feed's view current, on threads of its own."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from loopdeck.core.collector import collector_paused
from loopdeck.core.errors import LoopError, explain
from loopdeck.core.feed import Feed
from loopdeck.core.view import View

if TYPE_CHECKING:
    from loopdeck.core.tree.watching import TreeListener

_IDLE_POLL = 0.5  # seconds; covers mounts without file events, and agents that end silently
_IDLE_CATCH_UP = 2  # for the settings, the plans and the count of dashboards
_BUSY_POLL = 0.04  # while gates print, or a fault is about to be shown
_TREE_POLL = 10  # for trees without file events
_RETRY = 2  # after a thread has failed
_DRAW_TIME = 0.03  # left to the screen before bookkeeping competes with it


class Watcher:
    def __init__(self, feed: Feed, deliver: Callable[[View], object]) -> None:
        self._feed = feed
        self._deliver = deliver
        self._delivered = feed.view
        self._looking = threading.Lock()
        self._woken = threading.Event()
        self._ended = threading.Event()
        self._surveying = threading.Lock()
        self._survey_due = threading.Event()
        self._troubles: dict[object, str] = {}  # by the step that failed when it was last tried
        self._threads = [
            threading.Thread(target=self._persist, args=(job,), daemon=True)
            for job in (self._follow, self._listen, self._survey)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def wake(self) -> None:
        self._woken.set()

    def end(self) -> None:
        self._ended.set()
        self._woken.set()
        self._survey_due.set()
        for thread in self._threads:
            if thread.is_alive():
                thread.join(timeout=2)
        self._feed.onlooker.leave()

    def look(self) -> bool:
        """Deliver the view if it has changed, and say so. Any thread may call this."""
        return self._show(self._feed.look)

    def catch_up(self) -> None:
        """Deliver a view with nothing left for later. Any thread may call this."""
        self._show(self._feed.catch_up)
        self._survey_now()
        self._show(self._feed.catch_up)

    @contextmanager
    def _trying(self, step: object) -> Iterator[None]:
        """Whatever goes wrong is shown until the step next works. A still screen looks healthy."""
        try:
            yield
        except (LoopError, OSError) as error:
            self._troubles[step] = explain(error)
        except Exception as error:
            self._troubles[step] = f"loopdeck has a fault: {error!r}"
        else:
            self._troubles.pop(step, None)

    def _persist(self, job: Callable[[], None]) -> None:
        while not self._ended.is_set():
            with self._trying(job):
                job()
            if job in self._troubles:
                self.look()
                self._ended.wait(_RETRY)
                del self._troubles[job]  # a job never returns to say that it works again
                self._survey_due.set()

    def _survey_now(self) -> None:
        with self._surveying, self._trying(self._survey_now):
            self._feed.survey_tree()

    def _show(self, look: Callable[[], View]) -> bool:
        with self._looking:
            with self._trying(look):
                look()
            view = self._feed.admit(min(self._troubles.copy().values(), default=None))
            if fresh := view is not self._delivered:
                self._delivered = view
                self._deliver(view)
        return fresh

    def _follow(self) -> None:
        feed, caught_up, basis, woken = self._feed, time.monotonic(), None, True
        while not self._ended.is_set():
            self._woken.clear()
            began = time.monotonic()
            with collector_paused():
                changed = self.look()
                if basis != (basis := feed.survey_basis()):
                    self._survey_due.set()
                # The screen goes first. A loop that was slow to read is slow to draw too.
                draw_time = max(_DRAW_TIME, (time.monotonic() - began) / 2)
                again = changed and self._woken.wait(draw_time)
            if again and began - caught_up < _IDLE_POLL:
                continue
            if changed or woken or began - caught_up > _IDLE_CATCH_UP:
                self._show(feed.catch_up)
                caught_up = time.monotonic()
            busy = feed.view.verifying or feed.fault_is_pending
            woken = self._woken.wait(_BUSY_POLL if busy else _IDLE_POLL)

    def _survey(self) -> None:
        self._survey_due.wait()
        from loopdeck.core.tree.watching import TreeListener

        listener = TreeListener(self._survey_due.set)
        try:
            self._survey_on(listener)
        finally:
            listener.end()

    def _survey_on(self, listener: "TreeListener") -> None:
        while not self._ended.is_set():
            self._survey_due.clear()
            if self._feed.view.loop is None:  # this may be any folder at all, and a vast one
                self._survey_due.wait()
                continue
            began = time.monotonic()
            self._survey_now()
            cost = time.monotonic() - began
            self.wake()
            if look := self._feed.surveyor.last_look:
                listener.follow(look)
            # However busy or large the tree, looking at it takes a small share of the time.
            self._ended.wait(min(cost * 3, _TREE_POLL))
            self._survey_due.wait(max(_TREE_POLL, cost * (500 if listener.complete else 20)))

    def _listen(self) -> None:
        from watchfiles import watch

        # Directories are watched, since a watch on a file ends at its first rename. A watch on a
        # directory ends silently with it, so the watch is set up anew when they change.
        while not self._ended.is_set():
            directories = self._directories()
            try:
                for changes in watch(
                    *directories,
                    watch_filter=lambda _, path: not path.endswith(".draft"),
                    debounce=25,
                    step=15,  # it wakes this often, which is most of what an idle dashboard costs
                    stop_event=self._ended,
                    rust_timeout=1000,
                    yield_on_timeout=True,
                    recursive=False,
                ):
                    if changes:
                        self.wake()
                    gone = any(Path(path) in directories for _, path in changes)
                    if gone or directories != self._directories():
                        break
            except (OSError, RuntimeError, ValueError):
                self._ended.wait(1)  # out of watches, or no directory: polling carries on alone

    def _directories(self) -> list[Path]:
        project = self._feed.project
        present = [path for path in {project.store, project.state.parent} if path.is_dir()]
        return sorted(present) or [project.root]
