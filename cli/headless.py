"""`loopdeck run` without a dashboard: its progress as lines, and how it ended."""

import signal
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING

import click

from loopdeck.cli.common import styled
from loopdeck.core.clock import Clock, moment_of
from loopdeck.core.drive import state
from loopdeck.core.live.state import read_live
from loopdeck.core.processes.signals import handling
from loopdeck.core.project import Project
from loopdeck.core.store.journal import JournalReader, parse_event
from loopdeck.core.store.store import Store
from loopdeck.core.verify.logs import LogFollower, plain

if TYPE_CHECKING:
    from loopdeck.agents.run.order import Order

_COLOURS = {"fault": "red", "stop": "red"} | dict.fromkeys(
    ("handoff", "refusal", "ladder", "waiting"), "yellow"
)


def run_headless(project: Project, order: "Order", *, stream: bool) -> int:
    from loopdeck.agents.run.driver import drive
    from loopdeck.agents.run.starting import start
    from loopdeck.agents.run.watch import Halt

    progress, signals = _Progress(project), list[int]()
    # The driver has a thread of its own, so that its limits hold while nobody reads these lines.
    with start(project, order) as shift, ThreadPoolExecutor(1) as pool:

        def interrupt(number: int) -> None:
            signals.append(number)
            shift.watch.end(Halt("interrupted", "interrupted"))

        with handling(signal.SIGINT, signal.SIGTERM, signal.SIGHUP, action=interrupt):
            driving = pool.submit(drive, shift)
            try:
                while True:
                    over = wait([driving], 0.1).done
                    progress.show(shift.recorder.drive if stream else None)
                    if over:
                        break
            except BaseException:  # the terminal or the pipe has closed
                interrupt(signal.SIGPIPE)
                raise
    halt = driving.result()
    say_outcome(project, halt.why if halt else "")
    if halt and halt.ending == "interrupted" and signals:
        return 128 + signals[0]
    return 1 if halt else 0


class _Progress:
    def __init__(self, project: Project) -> None:
        self._project, self._journal = project, JournalReader(project)
        self._last = [*self._journal.read()[-1:], b""][0]
        self._logs: dict[int, tuple[LogFollower, object, int]] = {}
        self._finished = {
            turn.number for turn in (state.read_drive(project) or state.Drive()).turns
        }

    def show(self, drive: state.Drive | None) -> None:
        for turn in drive.turns if drive else ():
            if turn.ended is None or turn.number in self._logs or turn.number not in self._finished:
                self._show_output(turn)
        lines = self._journal.read()
        seen = next((n for n in range(len(lines), 0, -1) if lines[n - 1] == self._last), 0)
        for line in lines[seen:]:
            self._last, event = line, parse_event(line)
            when = Clock().format(moment_of(event.at), "%H:%M:%S")
            text = styled(event.text, _COLOURS.get(event.kind), bold=event.kind == "phase")
            click.echo(f"{styled(f'{when}  {event.who:<8}')}  {text}")

    def _show_output(self, turn: state.AgentTurn) -> None:
        follower = LogFollower(state.output_path(self._project, turn.number))
        follower, whole, shown = self._logs.pop(turn.number, (follower, None, 0))
        log = follower.read()
        lines = log.whole[shown if log.whole is whole else 0 : log.length]
        click.echo("".join(f"{styled(f'{turn.subject} │ {plain(x)}')}\n" for x in lines), nl=False)
        if turn.ended is None:
            self._logs[turn.number] = (follower, log.whole, log.length)
        else:
            self._finished.add(turn.number)


def say_outcome(project: Project, why: str = "") -> None:
    loop = Store(project).read().loop
    drive = state.load_drive(project, loop.id) if loop else None
    if loop is None or drive is None:
        click.echo(styled(f"loopdeck: the run has ended: {why or 'its loop is gone'}"), err=True)
        return
    spent = f" ({drive.usage.describe()})" if drive.usage.describe() else ""
    if drive.ending == "done":
        click.echo(styled(f"Done, verified. The work is on {drive.branch}{spent}.", "green"))
    elif drive.ending is None and state.is_driven(project):
        click.echo("The run goes on. `loopdeck` shows it, and `loopdeck stop` ends it.")
    else:
        handoff = read_live(project.store).handoff
        why = why or (handoff.why if handoff else drive.ending or "")
        if drive.ending == "handoff":
            click.echo(f"\n{loop.diagnostic()}")
        again = "`loopdeck resume`, then " * loop.emergency_stopped
        click.echo(styled(f"loopdeck: not done: {why}{spent}.", "yellow"), err=True)
        click.echo(
            styled(f"{again}`loopdeck run` with the agent carries on, on {drive.branch}."), err=True
        )
