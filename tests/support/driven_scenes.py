"""Projects as `loopdeck run` leaves them at each moment. Each scene returns its `StagedDrive`."""

import fcntl

from loopdeck import IssueVerdict, TaskStatus
from loopdeck.core.drive.state import (
    AgentTurn,
    Denial,
    Drive,
    Usage,
    drive_lock,
    drive_path,
    output_path,
    prompt_path,
)
from loopdeck.core.store.journal import AGENT
from loopdeck.core.store.store import Store
from loopdeck.core.supervisor import Supervisor
from support import scenes

DESIGN = """\
One token bucket for each client, kept in memory and refilled lazily on every request.
A middleware answers 429 with Retry-After once the bucket is empty.
Limits come from the settings, so that tests can make them small.
"""
OUTPUT = """\
The bucket and the settings are in place, so the middleware only has to look up the client's \
bucket and take a token from it.

Read api/app.py
Write api/limit.py
$ pytest -q tests/test_limit.py
4 passed in 0.31s
Edit api/app.py
"""


class StagedDrive:
    """Writes what a driver writes, and holds its lock."""

    def __init__(self, project):
        self.project = project
        self._lock = drive_lock(project).open("w")
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        loop = Store(project).read().loop
        self.drive = Drive(
            loop=loop.id, agent="claude", branch="loopdeck/rate-limit", design=DESIGN
        )
        self.turn("design", 0, 2.5, 18_400, "The design is written.\n")
        self.turn("plan", 3, 4.2, 9_100, "Six tasks.\n")

    def set(self, **fields):
        self.drive = self.drive.model_copy(update=fields)
        draft = drive_path(self.project).with_suffix(".draft")
        draft.write_text(self.drive.model_dump_json())
        draft.replace(drive_path(self.project))
        return self

    def turn(self, subject, began, ended, tokens, output, result=""):
        """Times are in minutes."""
        drive, usage = self.drive, Usage(tokens_in=tokens, cost_usd=tokens / 90_000)
        turn = AgentTurn(
            number=len(drive.turns) + 1,
            subject=subject,
            task=subject if subject.startswith("T") else "",
            agent="claude",
            started=scenes.START + began * 60,
            ended=ended and scenes.START + ended * 60,
            result=result,
            usage=usage,
            last_line=output.splitlines()[-1],
        )
        prompt = prompt_path(self.project, turn.number)
        prompt.parent.mkdir(exist_ok=True)
        prompt.write_text(f"# Your part: {subject}\n\nThe goal: Add rate limiting.\n\n{DESIGN}")
        self.print(turn.number, output)
        spent = {turn.task: drive.by_task.get(turn.task, Usage()) + usage} if turn.task else {}
        turns = (*drive.turns, turn)
        return self.set(turns=turns, usage=drive.usage + usage, by_task=drive.by_task | spent)

    def print(self, number, text):
        with output_path(self.project, number).open("a") as log:
            log.write(text)

    def release(self):
        self._lock.close()


class RecordingDriver:
    """An `OwnDriver` that notes what it is asked to do."""

    def __init__(self, *, running=True):
        self.running, self.calls = running, []

    def end(self):
        self.calls.append("end")
        self.running = False

    def detach(self):
        self.calls.append("detach")

    def restart(self):
        self.calls.append("restart")
        self.running = True


def _after_first_batch(project):
    drive = StagedDrive(project)
    drive.turn("T1", 6, 8, 31_200, "The bucket is done.\n")
    return drive.turn("T2", 6, 7.1, 12_300, "The settings are done.\n")


def approval(project):
    scenes.planned(project)
    return StagedDrive(project).set(waiting="approval")


def one_turn(project):
    scenes.implementing(project)
    drive = _after_first_batch(project)
    drive.turn("T3", 9, 17, 4_000, "Read api/app.py\n", "silent for 5 minutes")
    return drive.turn("T3", 18.5, None, 22_700, OUTPUT)


def four_turns(project):
    drive = one_turn(project)
    for task, output in (
        ("T4", "Read api/metrics.py\nI will count rejected requests by route.\n"),
        ("T5", "Write api/headers.py\n$ pytest -q tests/test_headers.py\n"),
        ("T6", "Read README.md\nWrite docs/limits.md\n"),
    ):
        with scenes.at(19):
            Supervisor(project).mark_task(task, TaskStatus.RUNNING)
        drive.turn(task, 19, None, 4_100 + 50 * len(output), output)
    return drive


def needs_context(project):
    scenes.revalidating(project)
    with scenes.at(17):
        Supervisor(project, AGENT).judge_issue(5, IssueVerdict.NEEDS_CONTEXT, "Which is right?")
    drive = _after_first_batch(project)
    drive.turn("revalidate", 16, 17, 8_000, "I cannot tell which header name is meant.\n")
    return drive.set(waiting="context")


def rate_limited(project):
    scenes.implementing(project)
    drive = _after_first_batch(project)
    drive.turn("T3", 9, 19, 22_700, OUTPUT, "rate limit")
    denial = Denial(
        tool="Bash(pip install redis)", way_to_allow="allow it in .claude/settings.json"
    )
    return drive.set(waiting="rate_limit", until=scenes.CLOCK.now() + 247, denials=(denial,))


def interrupted(project):
    (drive := one_turn(project)).release()
    return drive


def driven_to_done(project):
    scenes.done(project)
    return _after_first_batch(project).set(ending="done")
