"""Design and Plan."""

from loopdeck.agents.run.job import Failed, Job, work
from loopdeck.agents.run.shift import Shift
from loopdeck.agents.run.watch import Halt
from loopdeck.core.live.wording import PREFIX
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.text import count, shorten

_LONGEST_NOTE = 12_000


def design(shift: Shift) -> None:
    if _is_due(shift, "design"):
        note = _ask(shift, "design")
        shift.recorder.set(design=shorten(note.strip(), _LONGEST_NOTE))
    shift.leave(LoopPhase.DESIGN)


def plan(shift: Shift) -> None:
    if _is_due(shift, "plan"):
        _ask(shift, "plan")
        shift.enter(LoopPhase.PLAN)
    if not (loop := shift.loop()).tasks:
        with shift.supervisor() as supervisor:
            supervisor.add_task("T1", loop.task)
    if not shift.order.attended:
        shift.leave(LoopPhase.PLAN)
        return
    tasks = count(len(shift.loop().tasks), "task")
    # No agent is running, so only the operator can move the loop on.
    with shift.asking("approval", f"waits for the plan of {tasks} to be approved"):
        shift.watch.wait(lambda: shift.loop().phase is not LoopPhase.PLAN)


def require_order(shift: Shift) -> None:
    for fault in Plan(shift.loop()).faults.values():
        raise Halt(f"the plan cannot be ordered: {fault}")


def _is_due(shift: Shift, step: str) -> bool:
    """The tasks of a turn that did not end well may be only the start of a plan."""
    last = shift.recorder.drive.turns[-1:]
    return not shift.loop().tasks or any(turn.subject == step and turn.result for turn in last)


def _ask(shift: Shift, step: str) -> str:
    prompt = shift.prompt(step)
    if tasks := shift.loop().tasks:
        known = "".join(f"\n- {task.id}: {task.headline}" for task in tasks)
        prompt += f"\n\n{PREFIX} An earlier turn was cut short. These tasks exist already:{known}"
    try:
        return work(shift, Job(step, step, prompt, f"Changes made during {step}")).answer
    except Failed as failure:
        if shift.loop().tasks:
            failure.why += ". If the tasks are complete, go on with `loopdeck phase implement`"
        raise
