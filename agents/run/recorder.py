"""Keeping `drive.json` and the turns' files, for all of the driver's threads."""

import threading
import time
from typing import Any

from loopdeck.core.drive import state
from loopdeck.core.drive.state import AgentTurn, Denial, Drive, Usage
from loopdeck.core.project import Project
from loopdeck.core.store import files

_MOST_TURNS = 100
_MOST_DENIALS = 20


class Recorder:
    def __init__(self, project: Project, drive: Drive) -> None:
        self.drive = drive
        self._project = project
        self._saved: Drive | None = None
        self._limited: dict[str, float] = {}
        self._lock = threading.RLock()

    def save(self) -> None:
        with self._lock:
            if self.drive is not self._saved:
                files.replace(state.drive_path(self._project), self.drive.encode())
                self._saved = self.drive

    def set(self, **fields: Any) -> None:
        with self._lock:
            self.drive = self.drive.model_copy(update=fields)
            self.save()

    def begin_turn(self, prompt: str, **fields: Any) -> int:
        """Returns its number."""
        with self._lock:
            turns = list(self.drive.turns)
            number = turns[-1].number + 1 if turns else 1
            for old in [turn for turn in turns[: 1 - _MOST_TURNS] if turn.ended]:
                turns.remove(old)
                for path in (state.prompt_path, state.output_path):
                    path(self._project, old.number).unlink(missing_ok=True)
            (sent := state.prompt_path(self._project, number)).parent.mkdir(exist_ok=True)
            sent.write_bytes(prompt.encode(errors="replace"))
            state.output_path(self._project, number).write_bytes(b"")
            self.set(turns=(*turns, AgentTurn(number=number, started=time.time(), **fields)))
            return number

    def change_turn(self, number: int, usage: Usage, **fields: Any) -> None:
        """This is saved with the next `save`, so that a flood of output costs no more writes."""
        with self._lock:
            drive = self.drive
            old = next(turn for turn in drive.turns if turn.number == number)
            if (new := old.model_copy(update={"usage": usage, **fields})) == old:
                return
            more, by_task = usage - old.usage, drive.by_task
            if old.task and usage != old.usage:
                by_task = {**by_task, old.task: by_task.get(old.task, Usage()) + more}
            turns = tuple(new if turn is old else turn for turn in drive.turns)
            update = {"turns": turns, "usage": drive.usage + more, "by_task": by_task}
            self.drive = drive.model_copy(update=update)

    def deny(self, denial: Denial) -> bool:
        """False if it was known."""
        with self._lock:
            if news := denial not in self.drive.denials:
                self.set(denials=(*self.drive.denials[1 - _MOST_DENIALS :], denial))
            return news

    @property
    def limited_until(self) -> float:
        return self.drive.until

    def limit(self, who: str, until: float) -> None:
        """Note until when a rate limit holds an agent up: 0 if none does."""
        with self._lock:
            if until != self._limited.get(who, 0):
                self._limited[who] = until
                latest = max(self._limited.values())
                self.set(waiting="rate_limit" if latest else None, until=latest)
