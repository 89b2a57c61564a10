"""All that has to hold before a drive starts, and picking up after the last one."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from loopdeck.agents.run.checking import fixes_due
from loopdeck.agents.run.git import Rejected, Repository
from loopdeck.agents.run.job import task_key
from loopdeck.agents.run.order import Order
from loopdeck.agents.run.prompting import Prompts
from loopdeck.agents.run.recorder import Recorder
from loopdeck.agents.run.seat import SEAT_PREFIX
from loopdeck.agents.run.shift import Shift
from loopdeck.agents.run.watch import Watch
from loopdeck.core import steering
from loopdeck.core.drive import state
from loopdeck.core.drive.state import Drive
from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.live.state import Changing
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus
from loopdeck.core.preferences import load_preferences
from loopdeck.core.processes.ending import end
from loopdeck.core.processes.search import Search
from loopdeck.core.project import Project
from loopdeck.core.settings import load_settings
from loopdeck.core.store import files
from loopdeck.core.store.journal import LOOPDECK, OPERATOR, record
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.text import count, shorten
from loopdeck.core.verify.planning import plan_brief, plan_gates
from loopdeck.core.verify.runner import NO_GATES

_BUSY = "Another `loopdeck run` is working in this project.\nWatch it with: loopdeck"
_NO_GOAL = 'There is no unfinished loop to carry on with. Give a goal: loopdeck run "GOAL" ...'


@contextmanager
def start(project: Project, order: Order) -> Iterator[Shift]:
    """Holds the project until the block ends."""
    order, gates, prompts = _resolved(order), plan_gates(project), Prompts(project)
    notify_command = load_preferences().notify.command
    if not gates.checks:
        raise Refused(NO_GATES)
    repository, supervisor = Repository(project), Supervisor(project, LOOPDECK)
    if not project.store.is_dir():  # a mistaken command leaves no directory behind
        repository.check()
        if not order.goal and not project.state.exists():
            raise BadInput(_NO_GOAL)
    files.prepare_store(project)
    with files.locked(state.drive_lock(project), patience=0.3, busy=_BUSY):
        last = state.read_drive(project) or Drive()
        _end_orphans(project, last)
        if (stop := supervisor.store.read().stop) is not None:
            raise Refused(f"The loop is stopped ({stop}). Lift that with: loopdeck resume")
        repository.check()
        for log in repository.ignore_own_output():
            record(project, LOOPDECK, "agent", f"added its log, {log}, to .git/info/exclude")
        loop = _loop_for(supervisor, order, last)
        private = supervisor.store.read().notes.private
        repository.open(loop.id, "" if private else loop.task)
        for kept in repository.leftovers:
            record(project, LOOPDECK, "task", f"kept an earlier loop's unfinished work as {kept}")
        if last.loop != loop.id:
            shutil.rmtree(state.prompt_path(project, 0).parent, ignore_errors=True)
            last = Drive(loop=loop.id)
        recorder = Recorder(project, _carried_on(last))
        recorder.set(agent=order.name, branch=repository.branch, base=repository.base)
        _pick_up(supervisor, repository)
        record(project, OPERATOR, "agent", f"set {order.name} to work, on {repository.branch}")
        paths = [*gates.environment["PATH"].split(os.pathsep), *os.get_exec_path()]
        yield Shift(
            project,
            order,
            plan_brief(project, gates),
            os.pathsep.join(dict.fromkeys(paths)),
            notify_command,
            prompts,
            repository,
            recorder,
            Watch(project, load_settings(project).limits, recorder),
            supervisor,
        )


def _resolved(order: Order) -> Order:
    """A command such as `./agent.sh` has to be found from a worktree too."""
    name = order.agent or order.arguments[0]
    if (program := shutil.which(name)) is None:
        raise BadInput(f"Cannot run {name}: not found, or not executable. Check your PATH.")
    if order.agent:
        return order
    return replace(order, arguments=(os.path.abspath(program), *order.arguments[1:]))


def _end_orphans(project: Project, last: Drive) -> None:
    if marks := {turn.mark for turn in last.turns if turn.ended is None}:
        ended = end(Search(lambda mark: mark.number in marks))
        if ended.survivors:
            raise Refused(f"The last run has left agents at work: {ended.summary}.")
        if ended.count:
            processes = count(ended.count, "process", "processes")
            record(project, LOOPDECK, "agent", f"ended {processes} that the last run had left")
    with Changing(project.store) as live:
        live.sessions = tuple(pair for pair in live.sessions if not pair[0].startswith(SEAT_PREFIX))


def _carried_on(last: Drive) -> Drive:
    cut_short = {"ended": time.time(), "result": "cut short"}
    turns = tuple(turn if turn.ended else turn.model_copy(update=cut_short) for turn in last.turns)
    fresh = {"turns": turns, "ending": None, "waiting": None, "until": 0, "denials": ()}
    return last.model_copy(update=fresh)


def _loop_for(supervisor: Supervisor, order: Order, last: Drive) -> AutonomousLoop:
    supervisor.catch_up()
    reading = supervisor.store.read_patiently()
    loop = supervisor.store.require()[0] if reading.fault and not reading.missing else reading.loop
    claimed = loop and loop.id == last.loop and last.ending != "done" and not reading.notes.forced
    if loop is None or reading.missing or (loop.phase is LoopPhase.DONE and not claimed):
        if not order.goal:
            raise BadInput(_NO_GOAL)
        supervisor.begin(order.goal, order.max_iterations or 8)
        steering.release(supervisor.project)
    elif order.goal.strip() not in ("", loop.task):
        raise Refused(
            f"Another loop is unfinished: “{shorten(loop.task, 60)}”.\n"
            "Leave out the goal to carry on with it, or replace it with: loopdeck init GOAL"
        )
    else:
        held = steering.release(supervisor.project) or loop.blocker is not None
        if loop.blocker is not None or order.max_iterations:
            supervisor.resume(order.max_iterations)
        elif held:
            record(supervisor.project, LOOPDECK, "resume", "resumed")
        if not loop.started:
            supervisor.advance()
    return supervisor.store.require()[0]


def _pick_up(supervisor: Supervisor, repository: Repository) -> None:
    """Tasks and fixes that were left get their turns again. Other work is committed."""
    loop = supervisor.store.require()[0]
    for task in loop.tasks:
        if task.status in (TaskStatus.RUNNING, TaskStatus.FAILED):
            commit = repository.commit_of(task_key(task.id))
            landed = commit and commit != task.commit_hash  # the driver died before it could tell
            supervisor.mark_task(task.id, TaskStatus.DONE if landed else TaskStatus.PENDING, commit)
    open_tasks = supervisor.store.require()[0].tasks if loop.phase is LoopPhase.IMPLEMENT else []
    awaited = {task_key(task.id) for task in open_tasks if task.status is not TaskStatus.DONE}
    if loop.phase is LoopPhase.FIX:
        awaited.update(fixes_due(loop))
    for bench in repository.unfinished():
        if bench.key in awaited:
            continue
        if not (bench.apart or _is_withdrawn(bench.key, loop)):
            with suppress(Rejected):  # half-done work may not pass the user's hooks
                bench.commit(f"Unfinished work on {bench.key}".replace("#", ""))
                continue
        if kept := bench.set_aside():
            record(supervisor.project, LOOPDECK, "task", f"kept the work on {bench.key} as {kept}")


def _is_withdrawn(key: str, loop: AutonomousLoop) -> bool:
    return key.startswith(task_key("")) and all(task_key(task.id) != key for task in loop.tasks)
