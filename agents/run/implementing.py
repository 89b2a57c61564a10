"""Implement: batch by batch, and side by side where tasks do not conflict."""

from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from loopdeck.agents.run.job import Failed, Job, drop, message, task_key, work
from loopdeck.agents.run.planning import require_order
from loopdeck.agents.run.prompting import how_to_check
from loopdeck.agents.run.shift import Shift
from loopdeck.agents.run.watch import Halt
from loopdeck.core.loop import edits
from loopdeck.core.loop.conflicts import find_conflicts
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.records import LoopTask
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus
from loopdeck.core.text import some

_LOOK_AGAIN = 0.5  # seconds; the operator may have added a task


def implement(shift: Shift) -> None:
    require_order(shift)
    failures = _Crew(shift).run()
    plan = Plan(shift.loop())
    if any(plan.startable()) and not failures:
        return  # one was added at the last moment
    if left := [task.id for task in plan.tasks if task.status is not TaskStatus.DONE]:
        require_order(shift)
        raise Halt(failures[0] if failures else f"{some(left)} cannot start")
    shift.leave(LoopPhase.IMPLEMENT)


class _Crew:
    def __init__(self, shift: Shift) -> None:
        self._shift = shift
        self._flying: dict[Future[None], str] = {}
        self._alone = False  # a task has the main checkout
        self._failures: list[str] = []
        self._in_a_row = 0
        self._considered: AutonomousLoop | None = None  # all that it lets start has started

    def run(self) -> list[str]:
        """Until nothing more can start. Returns why tasks failed."""
        shift = self._shift
        with ThreadPoolExecutor(shift.order.jobs) as pool:
            try:
                while True:
                    shift.watch.check()
                    shift.correct_tasks()
                    for task, apart in self._next():
                        self._alone = not apart
                        self._flying[pool.submit(_do, shift, task.id, apart=apart)] = task.id
                    if not self._flying:
                        return self._failures
                    for future in wait(self._flying, _LOOK_AGAIN, FIRST_COMPLETED).done:
                        self._land(future)
            except BaseException as error:
                shift.watch.end(Halt.of(error))
                raise

    def _land(self, future: Future[None]) -> None:
        del self._flying[future]
        self._alone, self._considered = False, None
        try:
            future.result()
        except Failed as failure:
            self._failures.append(failure.why)
            self._in_a_row += 1
            if self._in_a_row >= self._shift.brief.policy.max_consecutive_failures:
                raise  # the agent itself is broken, or logged out
        else:
            self._in_a_row = 0

    def _next(self) -> list[tuple[LoopTask, bool]]:
        """The tasks to start now, and whether each gets a worktree."""
        jobs, flying = self._shift.order.jobs, set(self._flying.values())
        if self._alone or len(flying) >= jobs:
            return []
        if (loop := self._shift.loop()) is self._considered:
            return []
        self._considered, plan = loop, _true_plan(loop, flying)
        benches = {bench.key: bench.apart for bench in self._shift.repository.unfinished()}
        for task in plan.tasks if False in benches.values() else ():
            if benches.get(task_key(task.id)) is False:
                return [(task, False)]  # its interrupted work is in the main checkout
        ready = list(plan.startable())
        running = [task for task in plan.tasks if task.id in flying]
        batch = min(map(plan.batch_of, ready + running), default=0)
        ready = [task for task in ready if plan.batch_of(task) == batch][: jobs - len(flying)]
        # A task on its own is better off in the main checkout, where it can run the gates.
        apart = len(ready) + len(flying) > 1
        return [(task, apart or task_key(task.id) in benches) for task in ready]


def _true_plan(loop: AutonomousLoop, flying: set[str]) -> Plan:
    """Whatever the state file says, a task is running exactly while the driver runs it."""

    def truly(task: LoopTask) -> LoopTask:
        if (task.id in flying) == (task.status is TaskStatus.RUNNING):
            return task
        status = TaskStatus.RUNNING if task.id in flying else TaskStatus.PENDING
        return task.model_copy(update={"status": status})

    loop = loop.model_copy()
    edits.set_tasks(loop, [truly(task) for task in loop.tasks])
    return Plan(loop)


def _do(shift: Shift, id: str, *, apart: bool) -> None:
    shift.watch.before_spending()
    task = shift.loop().get_task(id)  # only now: a pause is when the operator changes the plan
    if task is None or task.status is TaskStatus.DONE:
        drop(shift, task_key(id), id)
        return

    def mark(status: TaskStatus, commit: str | None = None) -> None:
        with shift.supervisor() as supervisor:
            shift.tally.mark(supervisor, id, status, commit)

    def is_wanted() -> bool:
        return shift.loop().get_task(id) is not None

    def gave_up() -> str:
        now = shift.loop().get_task(task.id)
        if now is None or now.status is not TaskStatus.FAILED:
            return ""
        mark(TaskStatus.RUNNING)
        return "the agent gave up"

    def may_change_nothing() -> bool:
        """An earlier task may have done this one's work too."""
        changed = shift.repository.changed_files()
        if task.touches_files:
            return bool(find_conflicts([("declared", task.touches_files), ("changed", changed)]))
        return bool(changed) or len(shift.loop().tasks) > 1

    prompt = shift.prompt(
        "implement",
        task_id=task.id,
        task=task.description,
        files=", ".join(task.touches_files) or "(not stated)",
        done_when=task.verification or "the task is implemented and tested",
        checking=how_to_check(shift.brief.policy.verifier, apart=apart),
    )
    with shift.supervisor() as supervisor:
        secret = supervisor.store.read().notes.private and task.description == shift.loop().task
    text = message(task.id, "" if secret else task.description)
    job = Job("implement", id, prompt, text, id, apart, gave_up, may_change_nothing, is_wanted)
    mark(TaskStatus.RUNNING)
    try:
        commit = work(shift, job).commit
    except Failed:
        mark(TaskStatus.FAILED)
        raise
    if commit is None and is_wanted():
        shift.tell("task", f"{task.id} changed nothing")
    mark(TaskStatus.DONE, commit)
