"""Driving a loop through its phases, to a proven Done or to the operator."""

from contextlib import suppress

from loopdeck.agents.run import implementing, planning
from loopdeck.agents.run.calling import calling
from loopdeck.agents.run.checking import Checking
from loopdeck.agents.run.shift import Shift
from loopdeck.agents.run.watch import Halt
from loopdeck.core import recovery
from loopdeck.core.errors import LoopError
from loopdeck.core.live.state import read_live
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus
from loopdeck.core.store.journal import LOOPDECK
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.verify.proof import missing_for_done


def drive(shift: Shift) -> Halt | None:
    """Returns what ended the drive, or None for a proven Done. No agent is left running."""
    with calling(shift.project, shift.notify_command):
        return _drive(shift)


def _drive(shift: Shift) -> Halt | None:
    halt = None
    with shift.watch.keeping(shift.repository):
        try:
            _until_done(shift)
        except Exception as error:
            with suppress(Halt):
                shift.watch.check()  # a stop shows itself first as some refusal
            halt = shift.watch.halt or Halt.of(error)
    with suppress(LoopError, OSError):  # on a full disk, the caller still says why it ended
        shift.repository.pulse()
        if halt:
            _wind_up(shift, halt)
    with suppress(OSError):
        shift.recorder.set(ending=halt.ending if halt else "done", waiting=None, until=0)
    return halt


def _until_done(shift: Shift) -> None:
    checking = Checking(shift)
    steps = {
        LoopPhase.DESIGN: lambda: planning.design(shift),
        LoopPhase.PLAN: lambda: planning.plan(shift),
        LoopPhase.IMPLEMENT: lambda: implementing.implement(shift),
        LoopPhase.VERIFY: checking.verify,
        LoopPhase.RE_VALIDATE: checking.revalidate,
        LoopPhase.FIX: checking.fix,
    }
    while True:
        shift.watch.check()
        shift.correct_tasks()
        if (loop := shift.loop()).blocker is not None:
            raise Halt(f"the loop is blocked: {loop.blocker}")
        if loop.phase is not LoopPhase.DONE:
            shift.phase = loop.phase
            steps[loop.phase]()
            shift.phase = None  # it is over, so an interruption must not go back to it
            continue
        shift.repository.require_committed()  # the proof is of the files, whatever git holds
        with shift.supervisor() as supervisor, supervisor.edit() as draft:
            if not missing_for_done(draft.loop, *supervisor.examine(draft)):
                return
        shift.enter(LoopPhase.VERIFY)  # that Done was only the agent's word


def _wind_up(shift: Shift, halt: Halt) -> None:
    project, supervisor = shift.project, Supervisor(shift.project, LOOPDECK)
    if supervisor.store.read_patiently().fault:  # the agent was ended halfway through a write
        supervisor.restore()
    if supervisor.store.require()[0].id != shift.recorder.drive.loop:
        return
    shift.tally.correct(supervisor)
    loop = supervisor.store.require()[0]
    for task in loop.tasks:
        if task.status is TaskStatus.RUNNING:
            supervisor.mark_task(task.id, TaskStatus.PENDING)
    if shift.phase and not (loop.emergency_stopped or supervisor.store.read().notes.forced):
        supervisor.set_phase(shift.phase)  # whatever the agent has written
    if halt.ending == "interrupted":
        shift.tell("agent", f"ended the run: {halt.why}")
    elif halt.ending == "handoff":
        # The ladder has handed off by itself, and the diagnostic is added to what it said.
        earlier = read_live(project.store).handoff
        why, failures = (earlier.why, earlier.failures) if earlier else (halt.why, 0)
        command, log = recovery.last_failure(project, loop.id)
        loop = supervisor.store.require()[0]
        halt.why = why
        recovery.hand_off(project, why, command, failures, log, loop=loop)
