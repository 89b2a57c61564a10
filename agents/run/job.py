"""One piece of work for the agent, seen through its turns to a commit."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from loopdeck.agents.run.git import Bench, Collided, Rejected
from loopdeck.agents.run.seat import Seat
from loopdeck.agents.run.shift import Shift
from loopdeck.agents.run.streams import STREAMS, CommandStream
from loopdeck.agents.run.streams.base import Request, Stream
from loopdeck.agents.run.turn import Turn
from loopdeck.agents.run.watch import Halt
from loopdeck.core.live import edit_gate
from loopdeck.core.live.wording import PREFIX
from loopdeck.core.text import age, count, shorten, some

_BACKOFF = (30, 60, 120, 300, 600)  # seconds, for a rate limit that names no end
_RESUMED = f"{PREFIX} An earlier turn on this was cut short. What it did is still in the folder."


@dataclass(frozen=True)
class Job:
    step: str  # the name of its prompt
    subject: str
    prompt: str
    message: str  # of the commit
    task: str = ""
    apart: bool = False
    gave_up: Callable[[], str] = str  # asked after each turn, for a reason to count it as failed
    may_change_nothing: Callable[[], bool] = lambda: True
    is_wanted: Callable[[], bool] = lambda: True  # the operator may withdraw it at any time

    @property
    def edits(self) -> bool:
        return self.step in ("implement", "fix")

    @property
    def key(self) -> str:
        return task_key(self.task) if self.task else self.subject


def task_key(id: str) -> str:
    return f"task {id}"


class Outcome(NamedTuple):
    commit: str | None
    answer: str


class Failed(Halt):
    """A job has spent its turns. Unless it is a task, that ends the drive."""


def work(shift: Shift, job: Job) -> Outcome:
    resumed = any(bench.key == job.key for bench in shift.repository.unfinished())
    note, failures, began = _RESUMED * resumed, 0, time.time()
    with closing(Seat(shift)) as seat:
        while True:
            shift.watch.before_spending()
            if not job.is_wanted():
                break
            bench = shift.bench(job.key, apart=job.apart)
            stream, problem = _converse(shift, seat, job, bench, note)
            if not job.is_wanted():
                break
            if not (problem := problem or job.gave_up()):
                if job.edits and not bench.apart and (note := _sent_back(shift, seat)):
                    continue
                try:
                    commit = bench.commit(job.message)
                except Collided as collision:
                    note = _after_collision(shift, job, collision)
                    continue
                except Rejected as rejection:
                    problem = f"a git hook refused the commit:\n{rejection.output[-3000:]}"
                else:
                    _note_left_out(shift, job, began)
                    if commit or job.may_change_nothing():
                        return Outcome(commit, stream.answer)
                    problem = "it changed nothing"
                shift.tell("fault", f"{job.subject}: {problem}")
            if (failures := failures + 1) > shift.brief.policy.cross_turn_turns:
                raise _failed(shift, job, failures, problem)
            note = (
                f"{PREFIX} Your last turn on this failed: {problem}\nCarry on from what is there."
            )
    drop(shift, job.key, job.subject)
    return Outcome(None, "")


def drop(shift: Shift, key: str, subject: str) -> None:
    """Keep work that is no longer wanted off the run's branch."""
    for bench in shift.repository.unfinished():
        if bench.key == key and (kept := bench.set_aside()):
            shift.tell("task", f"kept the work on {subject} as {kept}")


def _converse(shift: Shift, seat: Seat, job: Job, bench: Bench, note: str) -> tuple[Stream, str]:
    """A turn that no rate limit cut short, and why it failed if it did."""
    order, said, waits = shift.order, "", 0
    while True:
        said = "\n".join(filter(None, (said, seat.messages())))
        request = Request(
            project=shift.project,
            folder=bench.folder,
            edits=job.edits,
            gates=shift.brief.commands,
            budget_usd=shift.watch.budget_left,
            arguments=order.arguments,
        )
        stream = (STREAMS[order.agent] if order.agent else CommandStream)(request)
        prompt = "\n\n".join(filter(None, (job.prompt, note, said))) + "\n"
        turn = Turn(shift, seat, stream)
        problem = turn.take(prompt, step=job.step, subject=job.subject, task=job.task)
        if problem:
            shift.watch.check_budget()
        if not (problem and stream.limited):
            return stream, problem
        backoff = _BACKOFF[min(waits, len(_BACKOFF) - 1)]
        seconds = stream.limited_until - time.time() if stream.limited_until else backoff
        # A CLI that keeps naming a time that has passed must not be started over and over.
        _wait_out(shift, seat, max(seconds, 1) if seconds > 0 or not waits else backoff)
        waits += 1


def _wait_out(shift: Shift, seat: Seat, seconds: float) -> None:
    if seconds > shift.watch.seconds_left:
        raise Halt(f"a rate limit lasts {age(seconds)} more, which is past limits.minutes")
    shift.tell("waiting", f"waits {age(seconds + 0.5)} for a rate limit")
    shift.recorder.limit(seat.id, time.time() + seconds)
    try:
        shift.watch.before_spending()
    finally:
        shift.recorder.limit(seat.id, 0)


def _note_left_out(shift: Shift, job: Job, began: float) -> None:
    """The gates may pass only thanks to these, so the branch alone might not."""
    if not job.apart and (files := shift.repository.untracked_changed_since(began)):
        text = f"left out of git: {some(files)}, untracked and changed during {job.subject}"
        shift.tell("fault", text)


def _sent_back(shift: Shift, seat: Seat) -> str:
    step, words = seat.climb()
    shift.watch.check()
    if step == edit_gate.HANDOFF:
        raise Halt(words)
    return words


def _after_collision(shift: Shift, job: Job, collision: Collided) -> str:
    """This spends no attempt: of the tasks that collide, one has always been merged."""
    files, kept = some(collision.files), collision.kept
    shift.tell("ladder", f"{job.subject} collided on {files}: kept as {kept}, and redone on top")
    return (
        f"{PREFIX} An earlier attempt at this conflicted with another task on {files}. The folder "
        f"now has that task's work, so do yours again on top. The attempt is on the branch {kept}."
    )


def _failed(shift: Shift, job: Job, failures: int, problem: str) -> Failed:
    kept = shift.repository.bench(job.key, apart=job.apart).set_aside()
    where = f"; its work is on the branch {kept}" if kept else ""
    why = shorten(" ".join(problem.split()), 300).rstrip(".")
    return Failed(f"{job.subject} failed {count(failures, 'time')}: {why}{where}")


def message(subject: str, text: str) -> str:
    """A commit's: one short line, and the whole text below it if that did not fit."""
    first, _, rest = text.strip().partition("\n\n")
    title = shorten(whole := f"{subject}: {' '.join(first.split())}".rstrip(": "), 72)
    return f"{title}\n\n{rest if title == whole else text}".rstrip()
