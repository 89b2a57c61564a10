"""Between the bytes of a state file and a loop."""

import json
from hashlib import sha256
from typing import Any

from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

from loopdeck.core.collector import collector_paused
from loopdeck.core.errors import Refused, Unreadable
from loopdeck.core.loop.generous import ensure_batches, first_fault
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.records import BLANK
from loopdeck.core.syntax import plain_cause

MOST_BYTES = 64 * 2**20
MOST_ENTRIES = 100_000
TELLING_KEYS = ("task", "tasks", "phase")  # an object with none of them is not a loop


def digest(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def too_large(size: int) -> str | None:
    if size > MOST_BYTES:
        return f"it takes {size / 2**20:,.1f} MB, and the limit is {MOST_BYTES >> 20} MB"
    return None


def too_many(noun: str, number: int) -> str | None:
    if number > MOST_ENTRIES:
        return f"it has {number:,} {noun}, and the limit is {MOST_ENTRIES:,}"
    return None


def decode(
    data: bytes, written_at: str = "", known: AutonomousLoop | None = None
) -> AutonomousLoop:
    """Read a state file. What it leaves out is filled in the same way at every reading."""
    with collector_paused():
        document = _parse(data)
        _fill_in(document, written_at, known)
        try:
            loop = AutonomousLoop.model_validate(document)
        except ValidationError as error:
            raise Unreadable(first_fault(error)) from None
        if excess := too_many("tasks", len(loop.tasks)):
            raise Unreadable(excess)
        ensure_batches(loop)
        del document  # or the next collection would go through all of it
    return loop


def encode(loop: AutonomousLoop, *, indent: int | None = 2) -> bytes:
    try:
        return loop.__pydantic_serializer__.to_json(loop, indent=indent) + b"\n"
    except PydanticSerializationError:
        # Half of a surrogate pair has no UTF-8 form, so it goes back as the escape it came as.
        text = json.dumps(loop.model_dump(), indent=indent, ensure_ascii=False)
        return text.encode(errors="backslashreplace") + b"\n"


def encode_within_limits(loop: AutonomousLoop) -> bytes:
    """The state file's bytes. Refuses what could not be read back."""
    if not (excess := too_many("tasks", len(loop.tasks)) or too_many("issues", len(loop.issues))):
        for indent in (2, None):
            if not (excess := too_large(len(data := encode(loop, indent=indent)))):
                return data
    raise Refused(f"The state would be too large: {excess}.")


class _Number(float):
    """Turns into text as it was written, so that the ids 1.1 and 1.10 stay apart."""

    def __init__(self, written: str) -> None:
        self._written = written

    def __str__(self) -> str:
        return self._written


def _parse(data: bytes) -> dict[str, Any]:
    if not data or data.isspace():
        raise Unreadable("it is empty")
    try:
        document = json.loads(data, parse_float=_Number)
    except json.JSONDecodeError as error:
        cut_short = error.pos >= len(error.doc.rstrip()) or error.msg.startswith("Unterminated")
        cause = "it ends too soon" if cut_short else error.msg[0].lower() + error.msg[1:]
        cause = plain_cause(error.doc, error.lineno, error.colno) or cause
        raise Unreadable(f"line {error.lineno}, column {error.colno}: {cause}") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Unreadable(f"line {line} is not UTF-8") from None
    except (RecursionError, ValueError):
        raise Unreadable("it has a value that is nested too deeply or is too long") from None
    if type(document) is not dict or document.keys().isdisjoint(TELLING_KEYS):
        raise Unreadable("it is not a loop: that is an object with `task`, `phase` or `tasks`")
    if excess := _too_many_written(document):
        raise Unreadable(excess)
    return document


def _too_many_written(document: dict[str, Any]) -> str | None:
    """Counts before anything is validated, so that the refusal is quick."""

    def entries(holder: Any, key: str) -> list[Any]:
        value = holder.get(key) if type(holder) is dict else holder
        return value if type(value) is list else []

    for key in ("tasks", "issues", "batches"):
        if excess := too_many(key, len(entries(document, key))):
            return excess
    copies = sum(len(entries(batch, "tasks")) for batch in entries(document, "batches"))
    claimed = entries(document.get("last_verification"), "issues")
    return too_many("tasks", copies) or too_many("issues", len(claimed))


def _fill_in(document: dict[str, Any], written_at: str, known: AutonomousLoop | None) -> None:
    if document.get("id") in BLANK:
        # With no id, the goal says whether this is still the same loop.
        goal = str(document.get("task") or "")
        same = known is not None and goal in ("", known.task)
        document["id"] = known.id if known and same else digest(goal.encode(errors="replace"))
    same_loop = known if known and known.id == str(document["id"]) else None
    if same_loop:
        under_way = same_loop.started and document.get("started") is not False
        for key in ("task", "max_iterations", *(("phase", "iteration") if under_way else ())):
            if document.get(key) in BLANK:
                document[key] = getattr(same_loop, key)
    if not document.get("updated_at"):
        document["updated_at"] = written_at
    if not document.get("created_at"):
        document["created_at"] = same_loop.created_at if same_loop else written_at
    verification = document.get("last_verification")
    if type(verification) is dict and not verification.get("timestamp"):
        verification["timestamp"] = document["created_at"]
