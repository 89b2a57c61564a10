"""Views of a project, each rebuilt only as far as its files have changed."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from loopdeck.core.drive.state import load_drive, output_path, prompt_path
from loopdeck.core.errors import LoopError, explain
from loopdeck.core.live.disk import MOST_NOTE_BYTES
from loopdeck.core.live.state import HOOK_FAULT, read_live
from loopdeck.core.loop.plan import Plan
from loopdeck.core.onlookers import Onlooker
from loopdeck.core.presence import presences
from loopdeck.core.project import Project
from loopdeck.core.store import files
from loopdeck.core.store.journal import LOOPDECK, JournalReader
from loopdeck.core.store.store import Store
from loopdeck.core.verify import runs
from loopdeck.core.verify.logs import LogFollower
from loopdeck.core.verify.proof import Survey, basis_of, judge
from loopdeck.core.view import ShownCheck, View

if TYPE_CHECKING:
    from loopdeck.core.verify.survey import Surveyor

FAULT_GRACE = 0.7  # seconds: a file that is being written in place is broken for a moment


class Feed:
    """Used by one thread at a time."""

    def __init__(
        self,
        project: Project,
        *,
        read_only: bool = False,
        installed: Callable[[], tuple[str, ...]] = tuple,
        driver_runs: Callable[[], bool] | None = None,
    ) -> None:
        self.project = project
        self.read_only = read_only
        self._installed = installed
        self._driver_runs = driver_runs
        self.opened_turn: int | None = None  # one to read whole; any thread may set it
        self.store = Store(project)
        self.onlooker = Onlooker(project)
        self.view = View(project)
        self._journal = JournalReader(project)
        self._journal_lines: Sequence[bytes] = ()
        self._unjournalled: list[bytes] = []
        self._fault_since: float | None = None
        self._runs: tuple[runs.Run, ...] = ()
        self._runs_from: files.Signature = None
        self._followers: dict[tuple[int, float, int], LogFollower] = {}
        self._outputs: dict[tuple[str, int], LogFollower] = {}
        self._prompt_from: object = None
        self._survey = Survey()
        self._kept: object = None
        self._gates_from: object = None

    @property
    def fault_is_pending(self) -> bool:
        return self._fault_since is not None and self.view.fault is None

    def glance(self) -> View:
        """The view without its long parts: the logs and the journal."""
        self._update(**self._look_at_state())
        self._update(runs=self._look_at_runs(), **self._look_at_agents())
        survey = self._survey
        self._update(survey=survey, proof=judge(self.view.loop, self.view.runs, survey))
        return self.view

    def look(self) -> View:
        """The view now: the same object as last time if nothing has changed."""
        self.glance()
        self._update(checks=self._look_at_checks(), **self._look_at_turns())
        if (lines := self._journal.read()) is not self._journal_lines:
            self._journal_lines, self._unjournalled = lines, []
            self._update(journal=lines)
        return self.view

    def catch_up(self) -> View:
        """The slower work that can wait until a view is on the screen."""
        self._update(**self._look_at_gates(), installed=self._installed())
        self._update(onlookers=self.onlooker.count(), plans=self._look_for_plans())
        with suppress(LoopError):  # `look` shows it
            self._take_in_news()
            self.take_in_reports()
            self._keep_checkout()
        return self.look()

    def admit(self, trouble: str | None) -> View:
        """The view as far as it could be built, saying why the rest could not."""
        self._update(trouble=trouble)
        return self.view

    def take_in_reports(self) -> None:
        if self._may_write and self.view.live.inbox and not self.store.read().fault:
            from loopdeck.core.supervisor import Supervisor

            (supervisor := Supervisor(self.project)).store = self.store
            with suppress(OSError):
                supervisor.catch_up()

    @property
    def _may_write(self) -> bool:
        # Merely looking at a stray state file leaves no directory beside it.
        return not self.read_only and self.project.store.is_dir()

    @cached_property
    def surveyor(self) -> "Surveyor":
        from loopdeck.core.verify.survey import Surveyor  # the first frame does not need it

        return Surveyor(self.project)

    def survey_basis(self) -> object:
        """Changes when a survey is due even though the tree has not changed."""
        view = self.view
        evidence = files.signature(self.project.evidence(view.loop_id))
        return basis_of(view.loop_id, view.runs), evidence

    def survey_tree(self) -> None:
        """Look at the work tree, for the next view. One other thread may do this meanwhile."""
        view = self.view
        if view.loop and self._may_write and not self.project.baseline(view.loop_id).exists():
            with suppress(LoopError, OSError):
                self.surveyor.begin(view.loop_id)
        self._survey = self.surveyor.survey(view.loop_id, view.runs)

    def _keep_checkout(self) -> None:
        """Once for each state of the checkout, so as never to argue with an agent about it."""
        from loopdeck.core.verify.survey import keep_checkout

        loop, checkout = self.view.loop, self._survey.checkout
        if not (loop and checkout and self._may_write) or self.store.read().fault:
            return
        if (state := (loop.id, checkout.commit, bool(checkout.dirty))) != self._kept:
            self._kept = state
            if keep_checkout(loop.model_copy(), checkout):
                with suppress(OSError), self.store.edit(LOOPDECK) as draft:
                    draft.unremarkable = keep_checkout(draft.loop, checkout)

    def _update(self, **parts: Any) -> None:
        changed = {
            name: value
            for name, value in parts.items()
            if value is not (old := getattr(self.view, name))
            and (name in ("loop", "journal", "checks") or value != old)
        }
        if changed:
            self.view = replace(self.view, **changed)

    def _look_at_state(self) -> dict[str, Any]:
        try:
            reading = self.store.read()
        except (LoopError, OSError) as error:
            return {"fault": explain(error)}
        parts: dict[str, Any] = {"stop": reading.stop, "notes": reading.notes, "fault": None}
        if reading.loop is not self.view.loop:
            parts |= {
                "loop": reading.loop,
                "plan": reading.loop and Plan(reading.loop, reading.notes.edited),
            }
        if reading.fault is None:
            self._fault_since = None
            return parts
        if self._fault_since is None:
            source = files.signature(self.project.state)
            first_look = self.view.gates is None
            age = (time.time() - source[2] / 1e9 if source else FAULT_GRACE) if first_look else 0
            self._fault_since = time.monotonic() - max(age, 0)
        if time.monotonic() - self._fault_since >= FAULT_GRACE:
            parts["fault"] = reading.fault
        return parts

    def _take_in_news(self) -> None:
        reading = self.store.read()
        if self._may_write and self.store.needs_sync(reading):
            with suppress(OSError):  # a store that cannot be written can still be watched
                return self.store.sync()
        if reading.is_news:
            self._unjournalled = [*self._unjournalled[-5000:], *(e.line() for e in reading.events)]
            self._update(journal=[*self._journal_lines, *self._unjournalled])
            self.store.remember(reading)
        return None

    def _look_at_agents(self) -> dict[str, Any]:
        store = self.project.store
        try:
            live, fault = (
                read_live(store),
                files.read_if_present(store / HOOK_FAULT, MOST_NOTE_BYTES),
            )
        except OSError:
            return {}
        return {
            "live": live,
            "drive": load_drive(self.project, self.view.loop_id),
            "own_driver": self._driver_runs and ("running" if self._driver_runs() else "ended"),
            "agents": presences(self.project, live),
            "hook_fault": fault.decode(errors="replace") if fault else None,
        }

    def _look_at_turns(self) -> dict[str, Any]:
        opened, loop_id = self.opened_turn, self.view.loop_id
        numbers = {turn.number for turn in self.view.current_turns}
        self._outputs = {
            (loop_id, n): self._outputs.get((loop_id, n))
            or LogFollower(output_path(self.project, n))
            for n in (numbers if opened is None else {*numbers, opened})
        }
        parts: dict[str, Any] = {"outputs": {n: f.read() for (_, n), f in self._outputs.items()}}
        path = None if opened is None else prompt_path(self.project, opened)
        if (source := path and (path, files.signature(path))) != self._prompt_from:
            self._prompt_from, parts["prompt"] = source, None
            with suppress(OSError):
                parts["prompt"] = path and path.read_text("utf-8", errors="replace")
        return parts

    def _look_for_plans(self) -> tuple[Path, ...]:
        if self.view.loop and self.view.loop.tasks:
            return ()
        from loopdeck.core.plans.finding import find_plans

        return tuple(find_plans(self.project.root))

    def _look_at_runs(self) -> tuple[runs.Run, ...]:
        source = files.signature(self.project.run_history)
        live = bool(self._runs) and self._runs[-1].state == "running"
        if source != self._runs_from or (live and not runs.runner_is_alive(self.project)):
            self._runs, self._runs_from = runs.load_runs(self.project), source
        return runs.runs_of(self.view.loop_id, self._runs)

    def _look_at_checks(self) -> Sequence[ShownCheck]:
        shown, followers = [], {}
        for run, position in runs.standing_checks(self.view.runs):
            key = (run.number, run.started, position)
            path = runs.log_paths(self.project, run)[position]
            follower = followers[key] = self._followers.get(key) or LogFollower(path)
            shown.append(ShownCheck(run, position, follower.read()))
        self._followers, before = followers, self.view.checks
        same = [(id(c.run), id(c.log)) for c in shown] == [(id(c.run), id(c.log)) for c in before]
        return before if same else shown

    def _look_at_gates(self) -> dict[str, Any]:
        from loopdeck.core.verify.gates import GatePlan
        from loopdeck.core.verify.planning import plan_brief, plan_gates, plan_inputs

        sources = [files.signature(path) for path in plan_inputs(self.project)]
        if sources == self._gates_from:
            return {}
        self._gates_from = sources
        try:
            gates = plan_gates(self.project)
            policy = plan_brief(self.project, gates).policy
            return {"gates": gates, "policy": policy, "gates_fault": None}
        except (LoopError, OSError) as error:
            return {"gates": GatePlan(), "gates_fault": explain(error)}
