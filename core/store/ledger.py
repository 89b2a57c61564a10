"""What loopdeck knows beside the state file, which the agent may overwrite at any moment.

The ledger is one file of up to three lines, replaced whole: the notes, the current loop, and
the loop as the agent last wrote it. It is written before the state file, so a crash between the
two loses nothing.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from pydantic_core import SchemaValidator
from pydantic_core import core_schema as schema

from loopdeck.core.errors import Unreadable
from loopdeck.core.live.disk import DAMAGE
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.pipeline import Visit
from loopdeck.core.loop.records import LoopTask
from loopdeck.core.loop.todos import Mirrored
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.project import Project
from loopdeck.core.store import codec, files

PRIVATE_MARK = "private_goal"  # an archived loop has no notes, so it carries this field

_MOST_VISITS = 1000
_MOST_STOPS = 20


@dataclass(frozen=True)
class Notes:
    digests: tuple[str, ...] = ()  # of files that hold nothing new; the first holds `current`
    stamp: str = ""  # the `updated_at` of loopdeck's last write
    visits: tuple[Visit, ...] = ()
    forced: str | None = None  # why Done was forced
    proven: tuple[str, str, int] | None = None  # the branch, commit and dirty files that earned it
    private: bool = False  # the goal came from a prompt, which may hold secrets
    steered: bool = False  # the agent sets phases itself, so none is inferred
    operators_tasks: tuple[str, ...] = ()  # ids
    todos: tuple[Mirrored, ...] = ()
    edited: dict[str, list[str]] = field(default_factory=dict)  # undeclared files, by task
    # What loopdeck wrote since the agent last did. A stale copy may still echo it.
    own_phases: tuple[tuple[str, int], ...] = ()
    superseded_tasks: tuple[dict[str, Any], ...] = ()
    removed_tasks: tuple[tuple[str, str], ...] = ()  # id, description
    overruled_verdicts: tuple[tuple[str, str | None], ...] = ()  # description, verdict
    lifted_stops: tuple[str | None, ...] = ()

    def lifting(self, loop: AutonomousLoop) -> "Notes":
        """These notes, knowing that the loop's stop or blocker has been lifted or reworded."""
        if not loop.emergency_stopped and loop.blocker is None:
            return self
        return replace(self, lifted_stops=(*self.lifted_stops[-_MOST_STOPS:], loop.blocker))

    def visiting(self, loop: AutonomousLoop, at: float, *, witnessed: bool) -> "Notes":
        """These notes, with the loop's phase as the latest visit."""
        if self.visits and self.visits[-1][:2] == (loop.phase, loop.iteration):
            return self
        visits = (*self.visits[-_MOST_VISITS:], Visit(loop.phase, loop.iteration, at, witnessed))
        if loop.phase is LoopPhase.DONE:
            return replace(self, visits=visits)
        return replace(self, visits=visits, forced=None, proven=None)


def _as_task_fields(written: object) -> dict[str, Any]:
    return LoopTask.model_validate(written).model_dump()


def _notes_validator() -> SchemaValidator:
    """Spelled out, since deriving it from `Notes` would slow every start."""

    def many(item: schema.CoreSchema) -> schema.CoreSchema:
        return schema.tuple_schema([item], variadic_item_index=0)

    def rows(*items: schema.CoreSchema, make: Any = lambda *row: row) -> schema.CoreSchema:
        row = schema.tuple_schema(list(items))
        return many(schema.no_info_after_validator_function(lambda cells: make(*cells), row))

    # A `str_schema` may refuse half of a surrogate pair, which an agent can write.
    text, flag, number = schema.is_instance_schema(str), schema.bool_schema(), schema.int_schema()
    maybe, moment = schema.nullable_schema(text), schema.float_schema(ge=-(2**32), le=2**36)
    phase = schema.no_info_plain_validator_function(LoopPhase)
    fields = {
        "digests": many(text),
        "stamp": text,
        "visits": rows(phase, number, moment, flag, make=Visit),
        "forced": maybe,
        "proven": schema.nullable_schema(schema.tuple_schema([text, text, number])),
        "private": flag,
        "steered": flag,
        "operators_tasks": many(text),
        "todos": rows(text, text, text, text, make=Mirrored),
        "edited": schema.dict_schema(text, schema.list_schema(text)),
        "own_phases": rows(text, number),
        "superseded_tasks": many(schema.no_info_plain_validator_function(_as_task_fields)),
        "removed_tasks": rows(text, text),
        "overruled_verdicts": rows(text, maybe),
        "lifted_stops": many(maybe),
    }
    written = {name: schema.typed_dict_field(kind) for name, kind in fields.items()}
    return SchemaValidator(schema.typed_dict_schema(written, total=False))


_WRITTEN_NOTES = _notes_validator()


class Ledger:
    """Immutable. A loop that came from disk is parsed only if it is needed."""

    def __init__(
        self, notes: Notes, current: AutonomousLoop | bytes, agents: AutonomousLoop | bytes
    ) -> None:
        self.notes = notes
        self._current = current
        self._agents = agents

    @cached_property
    def current(self) -> AutonomousLoop:
        return _as_loop(self._current)

    @cached_property
    def agents(self) -> AutonomousLoop:
        """The last foreign write: where it differs from `current`, the agent has yet to look."""
        if self._agents is not self._current:
            with suppress(Unreadable):  # a damaged ledger must not pass for a damaged state file
                return _as_loop(self._agents)
        return self.current

    def after_edit(self, notes: Notes, current: AutonomousLoop) -> "Ledger":
        return Ledger(notes, current, self._agents)

    def with_notes(self, notes: Notes) -> "Ledger":
        same = self._agents is self._current
        return Ledger(notes, self.current, self.current if same else self._agents)

    def save(self, project: Project) -> None:
        lines = [json.dumps(vars(self.notes)).encode(), _as_line(self._current)]
        if self._agents is not self._current:
            lines.append(_as_line(self._agents))
        files.replace(project.ledger, b"\n".join(lines) + b"\n")

    @classmethod
    def load(cls, project: Project) -> "Ledger | None":
        lines = (files.read_if_present(project.ledger) or b"").splitlines()
        if not lines:
            return None
        try:
            notes = Notes(**_WRITTEN_NOTES.validate_python(json.loads(lines[0])))
            ledger = cls(notes, lines[1], lines[-1])
            _ = ledger.current
        except (*DAMAGE, Unreadable):
            return None  # someone else edited it; the state file alone starts a new one
        return ledger


def _as_loop(loop: AutonomousLoop | bytes) -> AutonomousLoop:
    return codec.decode(loop) if isinstance(loop, bytes) else loop


def _as_line(loop: AutonomousLoop | bytes) -> bytes:
    return loop if isinstance(loop, bytes) else codec.encode(loop, indent=None).rstrip()
