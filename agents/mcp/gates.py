"""Runs of the gates that end with the request that asked for them, or with the server."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from loopdeck.agents.mcp import replies
from loopdeck.core.project import Project
from loopdeck.core.store.journal import AGENT
from loopdeck.core.store.store import Store
from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.judging import Result
from loopdeck.core.verify.runner import verify
from loopdeck.core.verify.survey import Surveyor


class GateRuns:
    """Used from the event loop's thread."""

    def __init__(self, project: Project) -> None:
        self._project = project
        # One at a time, so that a retry waits for the run it has cancelled to let go of the lock.
        self._pool = ThreadPoolExecutor(1)
        self._cancels: set[threading.Event] = set()

    async def run(self, only: Gate | None) -> str:
        self._cancels.add(cancel := threading.Event())
        try:
            return await asyncio.wrap_future(self._pool.submit(self._run, only, cancel))
        finally:
            cancel.set()
            self._cancels.remove(cancel)

    def end(self) -> None:
        """Returns once no gate is running, and the run is on record as cancelled."""
        for cancel in self._cancels:
            cancel.set()
        self._pool.shutdown(cancel_futures=True)

    def _run(self, only: Gate | None, cancel: threading.Event) -> str:
        project = self._project
        results: dict[int, Result] = {}
        run = verify(project, AGENT, cancel, only=only, on_result=results.__setitem__)
        if run.state == "cancelled":
            return f"run {run.number}: cancelled, so it proves nothing"
        proof, survey = Surveyor(project).examine(Store(project).read().loop)
        return replies.run_report(project, run, results, proof, survey)
