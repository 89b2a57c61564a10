"""What each action does to the loop. All of it goes through the supervisor."""

import asyncio
import os
import re
import shlex
import subprocess
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from string import ascii_lowercase
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported

from loopdeck.core import steering
from loopdeck.core.errors import BadInput, LoopError, Refused, explain
from loopdeck.core.loop.machine import MOST_ITERATIONS
from loopdeck.core.loop.records import Issue, LoopTask
from loopdeck.core.loop.vocabulary import IssueVerdict, LoopPhase, TaskStatus
from loopdeck.core.phases import Unproven
from loopdeck.core.stop import emergency_stop
from loopdeck.core.store.journal import OPERATOR
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.verify.background import BackgroundRun
from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.runs import cancel_run
from loopdeck.tui.editor import editor_command
from loopdeck.tui.forms import Field, Form, Menu
from loopdeck.tui.keymap import key_of

if TYPE_CHECKING:
    from loopdeck.tui.app import Dashboard

Change = Callable[[Supervisor], str]


class Controls:
    def __init__(self, app: "Dashboard") -> None:
        self.app = app
        self._supervisor = Supervisor(app.feed.project)
        self._turn = asyncio.Lock()  # changes happen in the order of their keys
        self._run: BackgroundRun | None = None

    async def _change(self, change: Change, *, announce: bool = True) -> None:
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

    def _later(self, work: Awaitable[object]) -> None:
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

    def _quietly(self, change: Change) -> None:
        """For a change that shows on the screen by itself."""
        self._later(self._change(change, announce=False))

    async def _ask(self, dialog: Form | Menu) -> None:
        await self.app.push_screen(dialog)

    # The loop

    async def advance(self) -> None:
        if self.app.view.loop is None:
            await self.new_loop()
        else:
            self._quietly(Supervisor.advance)

    async def new_loop(self) -> None:
        intro = "The current loop goes to .loopdeck/archive." if self.app.view.loop else ""
        fields = [Field("Goal", placeholder="what the agent should achieve")]

        async def submit(goal: str) -> None:
            await self._change(lambda supervisor: supervisor.init(goal), announce=False)

        await self._ask(Form("Start a loop", fields, submit, verb="starts", intro=intro))

    async def jump(self) -> None:
        def go(phase: LoopPhase) -> None:
            self._quietly(lambda supervisor: supervisor.set_phase(phase))

        choices: dict[str, tuple[str, Callable[[], object]]] = {
            str(phase.rank + 1): (phase.label, partial(go, phase)) for phase in LoopPhase
        }
        await self._ask(Menu("Jump to a phase", choices))

    def restore(self) -> None:
        self._later(self._change(Supervisor.restore))

    async def stop(self) -> None:
        if self.app.screen.has_class("danger"):
            return

        async def submit(reason: str) -> None:
            self._later(self._stop(reason))

        intro = "Ends the agent, all that it started, and any running gates."
        fields = [Field("Reason", placeholder="optional")]
        await self._ask(
            Form("Emergency stop", fields, submit, verb="stops", intro=intro, danger=True)
        )

    async def _stop(self, reason: str) -> None:
        # A stop never waits its turn.
        said = await asyncio.to_thread(emergency_stop, self.app.feed.project, OPERATOR, reason)
        self.app.watcher.wake()
        self.app.tell(said)

    async def resume(self) -> None:
        view, driver = self.app.view, self.app.driver
        loop = view.loop

        def carry_on(supervisor: Supervisor, limit: int | None = None) -> str:
            said = supervisor.resume(limit) if view.held else "resumed"
            if driver and view.restartable and not driver.running:
                driver.restart()
            return said

        if loop is None or not (view.held and loop.at_iteration_limit()):
            self._quietly(carry_on)
            return

        async def submit(limit: str) -> None:
            if not re.fullmatch(r"[0-9]{1,9}", limit):
                raise BadInput(f"The limit is a whole number, up to {MOST_ITERATIONS}.")
            await self._change(partial(carry_on, limit=int(limit)))

        intro = f"All {loop.max_iterations} iterations are spent. Allow more?"
        fields = [Field("New limit", str(min(loop.iteration + 2, MOST_ITERATIONS)))]
        await self._ask(Form("Resume", fields, submit, verb="resumes", intro=intro))

    def pause(self) -> None:
        self._later(self._change(lambda s: steering.pause(s.project, s.who)))

    async def steer(self) -> None:
        async def submit(text: str) -> None:
            await self._change(lambda s: steering.say(s.project, s.who, text))

        fields = [Field("Message", placeholder="reaches the agent at its next step")]
        await self._ask(Form("Tell the agent", fields, submit, verb="sends"))

    async def name_loop(self) -> None:
        async def submit(goal: str) -> None:
            await self._change(lambda supervisor: supervisor.name(goal), announce=False)

        intro = "The name is shown in reports, the window's title and the tmux line."
        fields = [Field("Name", self.app.view.public_goal, "what the loop is for")]
        await self._ask(Form("Name the loop", fields, submit, intro=intro))

    def verify_one(self) -> None:
        row = self.app.deck.gates.selected
        if self._run or self.app.view.verifying:
            raise Refused(f"The gates are running. Press {key_of('verify')} to cancel them.")
        if row is None:
            raise Refused(f"Select a gate first, in the gates ({key_of('show_gates')}).")
        self.verify(row.gate)

    async def accept(self) -> None:
        alerts = self.app.view.survey.alerts

        async def submit(reason: str) -> None:
            await self._change(lambda supervisor: supervisor.accept(reason, alerts), announce=False)

        intro = "\n".join(f"⚠ {alert.message}" for alert in alerts[:200])
        fields = [Field("Reason", placeholder="optional")]
        await self._ask(Form("Accept these alerts?", fields, submit, verb="accepts", intro=intro))

    async def force(self) -> None:
        async def submit(reason: str) -> None:
            await self._change(lambda s: s.set_phase(LoopPhase.DONE, reason), announce=False)

        intro = "Ends the loop whatever is missing. The reason stays on show."
        await self._ask(Form("Force Done", [Field("Reason")], submit, verb="forces", intro=intro))

    def verify(self, only: Gate | None = None) -> None:
        if self._run:
            self._run.cancel()
        elif self.app.view.verifying:
            cancel_run(self.app.view.project)
        else:
            self._run = BackgroundRun(self.app.view.project, OPERATOR, only)
            self._later(self._see_through(self._run))

    async def _see_through(self, run: BackgroundRun) -> None:
        try:
            await asyncio.to_thread(run.wait)
        finally:
            run.cancel()  # the dashboard may be quitting
            self._run = None
            self.app.watcher.wake()

    # Tasks

    async def add_task(self) -> None:
        assert self.app.view.plan is not None
        fields = [
            Field("Description", placeholder="what is to be done"),
            Field("Id", self.app.view.plan.suggested_id()),
            Field("Files", placeholder="src/a.py, docs/"),
            Field("Depends on", placeholder="T1, T2"),
            Field("Done when", placeholder="how to tell, in words"),
        ]

        async def submit(description: str, id: str, files: str, needs: str, check: str) -> None:
            paths, ids = (
                _split(files, "," if "," in files else None),
                _split(needs.replace(",", " ")),
            )
            await self._change(lambda s: s.add_task(id, description, paths, ids, check))

        await self._ask(Form("Add a task", fields, submit))

    async def import_plan(self) -> None:
        from loopdeck.core.plans.finding import find_plans
        from loopdeck.core.plans.importing import import_plan

        def take(path: Path) -> None:
            self._later(self._change(lambda supervisor: import_plan(supervisor, path)))

        root = self.app.view.project.root
        if not (plans := await asyncio.to_thread(find_plans, root)):
            raise Refused("No plan is in its usual place. Name one with: loopdeck import FILE")
        choices: dict[str, tuple[str, Callable[[], object]]] = {
            key: (str(path.relative_to(root)), partial(take, path))
            for key, path in zip("123456789" + ascii_lowercase, plans, strict=False)
        }
        await self._ask(Menu("Import a plan", choices))

    async def mark_task(self) -> None:
        task = self.app.stage.panel.subject
        if not isinstance(task, LoopTask):
            raise Refused(f"Select a task first, in the batches ({key_of('show_batches')}).")

        def mark(status: TaskStatus) -> Callable[[], None]:
            return lambda: self._quietly(lambda supervisor: supervisor.mark_task(task.id, status))

        choices: dict[str, tuple[str, Callable[[], object]]] = {
            status.value[0]: (status.value, mark(status)) for status in TaskStatus
        }
        removal = partial(self._change, lambda supervisor: supervisor.remove_task(task.id))
        choices["x"] = ("remove it from the plan", lambda: self._later(removal()))
        await self._ask(Menu(f"Mark {task.id}", choices))

    # Issues

    def _issue(self) -> Issue:
        issue = self.app.stage.panel.subject
        if not isinstance(issue, Issue):
            raise Refused(f"Select an issue first, in the issues ({key_of('show_issues')}).")
        return issue

    def _judge(self, verdict: IssueVerdict) -> None:
        issue = self._issue()
        self._quietly(lambda supervisor: supervisor.judge_issue(issue.number, verdict, seen=issue))

    def confirm(self) -> None:
        self._judge(IssueVerdict.CONFIRMED)

    def dismiss(self) -> None:
        self._judge(IssueVerdict.FALSE_POSITIVE)

    def defer(self) -> None:
        self._judge(IssueVerdict.DEFERRED)

    def question(self) -> None:
        self._judge(IssueVerdict.NEEDS_CONTEXT)

    def toggle_fixed(self) -> None:
        issue = self._issue()
        self._quietly(lambda s: s.mark_issue(issue.number, fixed=not issue.fixed, seen=issue))

    def edit(self) -> None:
        project = self.app.view.project
        command = editor_command(self.app.stage.panel.subject, project.root, os.environ)
        try:
            with self.app.suspend():
                subprocess.run(command, cwd=project.root, check=False)
        except SuspendNotSupported:
            raise Refused(f"There is no terminal here to run {shlex.join(command)} in.") from None


def _split(names: str, separator: str | None = None) -> Sequence[str]:
    return [name.strip() for name in names.split(separator) if name.strip()]
