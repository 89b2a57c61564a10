"""One turn: starting the agent on a prompt, following its output, and leaving nothing of it."""

import os
import subprocess
import time
from collections.abc import Callable, Iterable
from contextlib import closing

from loopdeck.agents.hooks.events import RUN_VARIABLE, SESSION_VARIABLE
from loopdeck.agents.run.seat import Seat
from loopdeck.agents.run.shift import Shift
from loopdeck.agents.run.streams.base import Stream
from loopdeck.agents.run.watch import Halt
from loopdeck.core.drive.state import output_path, prompt_path
from loopdeck.core.processes.contained import Contained, contained
from loopdeck.core.processes.marks import Mark
from loopdeck.core.processes.signals import shell_status
from loopdeck.core.store.capped_log import CappedLog
from loopdeck.core.text import duration, printable, shorten
from loopdeck.core.verify.logs import plain
from loopdeck.core.verify.runs import runner_is_alive

_LOG_LIMIT = 2 * 2**20
_LONGEST_LINE = 16 * 2**20  # bytes; a longer one is read in pieces
_POLL = 0.05
_SIGN_OF_LIFE = 20  # seconds between two notes, for the header, that output is coming


class Turn:
    def __init__(self, shift: Shift, seat: Seat, stream: Stream) -> None:
        self._shift, self._seat, self._stream = shift, seat, stream
        self._unfinished = {False: bytearray(), True: bytearray()}  # by whether it is stderr
        self._last_line = ""
        self._denials = 0
        self._heard = self._noted = time.monotonic()

    def take(self, prompt: str, *, step: str, subject: str, task: str) -> str:
        """Returns why the turn failed, or nothing if it did not."""
        shift, stream, began = self._shift, self._stream, time.monotonic()
        project, mark = shift.project, Mark.fresh(shift.project, gate=False)
        # The mark is on disk first, so that the next drive can end what a killed one leaves.
        number = shift.recorder.begin_turn(
            prompt, subject=subject, task=task, agent=self._seat.name, mark=mark.number
        )
        variables = {
            "PATH": shift.search_path,
            "PWD": str(stream.request.folder),
            RUN_VARIABLE: str(project.root),
            SESSION_VARIABLE: self._seat.id,
            "LOOPDECK_STEP": step,
            "LOOPDECK_TASK": printable(task),
        }
        result = "cut short"
        try:
            with (
                closing(CappedLog(output_path(project, number), _LOG_LIMIT)) as log,
                contained(
                    project,
                    mark,
                    self._seat.name,
                    stream.command(),
                    folder=stream.request.folder,
                    environment={**os.environ, **variables, **stream.environment()},
                    stdin=prompt_path(project, number),
                    stderr=subprocess.PIPE,
                ) as agent,
            ):
                self._seat.take(agent.process.pid)
                self._follow(agent, log, number, subject)
            shift.watch.check()  # a stop may be what ended it
            result = self._failure(shell_status(agent.process.returncode))
            self._note_denials()
        finally:
            facts = {"ended": time.time(), "result": result, "last_line": self._last_line}
            shift.recorder.change_turn(number, stream.usage, **facts)
            shift.recorder.limit(self._seat.id, 0)
        cost = " · ".join(
            filter(None, (duration(time.monotonic() - began), stream.usage.describe()))
        )
        said = f"failed at {subject}: {result}" if result else f"ended its turn on {subject}"
        shift.tell("fault" if result else "turn", f"{said} ({cost})", self._seat.name)
        return result

    def _follow(self, agent: Contained, log: CappedLog, number: int, subject: str) -> None:
        """Waits for the process and not for the end of its output, which a child may hold open."""
        shift, stream = self._shift, self._stream
        while agent.process.poll() is None:
            shift.watch.check()
            for on_stderr, data in agent.read(_POLL):
                self._read(on_stderr, data, log)
            shift.recorder.change_turn(number, stream.usage, last_line=self._last_line)
            until = stream.limited_until if stream.limited else None
            shift.recorder.limit(self._seat.id, until if until and until > time.time() else 0)
            self._note_denials()
            self._check_silence(subject)
            if (
                not stream.answer
            ):  # one that has answered is about to exit, and its work is paid for
                shift.watch.check_budget()
        agent.end()
        for on_stderr, data in agent.read(0):
            self._read(on_stderr, data, log)
        for on_stderr, rest in self._unfinished.items():
            self._read(on_stderr, b"\n" * bool(rest), log)

    def _read(self, on_stderr: bool, data: bytes, log: CappedLog) -> None:
        self._heard = time.monotonic()
        (unfinished := self._unfinished[on_stderr]).extend(data)
        if b"\n" not in data and len(unfinished) < _LONGEST_LINE:
            return
        *lines, rest = bytes(unfinished).split(b"\n")
        unfinished[:] = rest if lines else b""
        read: Callable[[str], Iterable[str]] = (
            self._stream.read_error if on_stderr else self._stream.read
        )
        if shown := [text for line in lines or [rest] for text in read(plain(line))]:
            log.write("\n".join([*shown, ""]).encode(errors="replace"))
            last = next((text for text in reversed(shown) if text.strip()), self._last_line)
            self._last_line = printable(shorten(last.strip(), 200))

    def _note_denials(self) -> None:
        for denial in self._stream.denials[self._denials :]:
            self._denials += 1
            if self._shift.recorder.deny(denial):
                text = f"was denied {denial.tool}. {denial.way_to_allow}"
                self._shift.tell("refusal", text, self._seat.name)

    def _check_silence(self, subject: str) -> None:
        shift, now = self._shift, time.monotonic()
        if shift.watch.paused or shift.recorder.limited_until:
            self._heard = now
        if self._heard - self._noted > _SIGN_OF_LIFE:
            self._noted = self._heard
            self._seat.hear()
        minutes = shift.watch.limits.idle_minutes
        if now - self._heard < minutes * 60:
            return
        quiet = 0 if runner_is_alive(shift.project) else time.time() - self._seat.last_event()
        if quiet >= minutes * 60 or quiet < 0:
            raise Halt(
                f"{self._seat.name} was silent for {minutes:g} minutes on {subject} "
                "(limits.idle_minutes)"
            )
        self._heard = self._noted = now - quiet

    def _failure(self, status: int) -> str:
        self._stream.finish(status)
        if self._stream.error or not status:
            return shorten(self._stream.error, 500)
        return f"exit status {status}{f', after: {self._last_line}' * bool(self._last_line)}"
