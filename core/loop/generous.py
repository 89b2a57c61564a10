"""Reading a loop as a language model or a shell script writes it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import ValidationError

from loopdeck.core.loop.batching import batches_are_sound, build_batches, finish_done_batches, layer
from loopdeck.core.loop.numbering import number_issues
from loopdeck.core.loop.records import BLANK, LoopTask
from loopdeck.core.text import shorten

if TYPE_CHECKING:
    from loopdeck.core.loop.machine import AutonomousLoop

Loop = TypeVar("Loop", bound="AutonomousLoop")


def read_loop(data: dict[str, Any], validate: Callable[[Any], Loop]) -> Loop:
    """Validate a loop, so that each batch holds the plan's own task objects, not copies."""
    data = dict(data)
    for key in ("tasks", "issues"):
        if type(data.get(key)) is list:
            data[key] = [_described(entry) for entry in data[key]]
    claim = data.get("last_verification")
    if type(claim) is dict and type(claim.get("issues")) is list:
        data["last_verification"] = {**claim, "issues": list(map(_described, claim["issues"]))}
    written: list[Any] = data["tasks"] if type(data.get("tasks")) is list else []
    _give_ids(written)

    # Copies are set aside unvalidated: most equal their task, and that halves the work.
    copies: dict[int, list[Any]] = {}
    if type(data.get("batches")) is list:
        data["batches"] = list(data["batches"])
        for index, batch in enumerate(data["batches"]):
            if type(batch) is list:
                batch = {"tasks": batch}
            if type(batch) is dict and type(batch.get("tasks")) is list:
                copies[index] = batch["tasks"]
                data["batches"][index] = {"index": index, **batch, "tasks": []}

    loop = validate(data)
    if loop.batches:
        _seat_tasks(loop, written, copies)
        finish_done_batches(loop.batches)
        for batch in loop.batches:
            batch.derive()
    number_issues(loop.issues)
    given = {name for name, value in data.items() if value not in BLANK}
    if "started" not in given:
        loop.started = loop.iteration > 0 if "iteration" in given else "phase" in given
    if loop.started and not loop.iteration:
        loop.iteration = 1
    return loop


def ensure_batches(loop: "AutonomousLoop") -> None:
    """Compute batches where the writer gave none, or gave ones that no longer fit the plan."""
    if not batches_are_sound(loop.tasks, loop.batches):
        loop.batches = build_batches(loop.tasks, layer(loop.tasks).depths, loop.batches)


def first_fault(error: ValidationError, within: str = "") -> str:
    """`tasks[2].status: input should be …, not 'blocked'`."""
    fault = error.errors(include_url=False)[0]
    if fault["type"] == "value_error":
        return fault["msg"].removeprefix("Value error, ")
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"])
    place = (within + "".join(steps)).lstrip(".") or "a key"
    if fault["type"] == "missing":
        return f"{place} is missing"
    expected = "an object" if fault["type"] == "model_type" else fault["msg"]
    expected = expected.removeprefix("Input should be ").partition(", unable")[0]
    return f"{place} should be {expected}, not {shorten(repr(fault['input']), 40)}"


def _described(entry: Any) -> Any:
    if type(entry) is str:
        return {"description": entry}
    if type(entry) is dict and not entry.get("description"):
        title = entry.get("title") or entry.get("name")
        if type(title) is str:
            return {**entry, "description": title}
    return entry


def _give_ids(tasks: list[Any]) -> None:
    nameless = [n for n, t in enumerate(tasks) if type(t) is dict and t.get("id") in BLANK]
    taken = {str(task.get("id")) for task in tasks if type(task) is dict} if nameless else set()
    for position in nameless:
        name = f"T{position + 1}"
        while name in taken:
            name += "'"
        tasks[position] = {**tasks[position], "id": name}


def _seat_tasks(loop: "AutonomousLoop", written: list[Any], copies: dict[int, list[Any]]) -> None:
    positions = {task.id: position for position, task in enumerate(loop.tasks)}
    twins: dict[tuple[str, str], int] = {}
    if len(positions) < len(loop.tasks):
        twins = {(task.id, task.description): n for n, task in enumerate(loop.tasks)}
    planned = len(written)
    for index, batch in enumerate(loop.batches):
        members = []
        for place, copy in enumerate(copies.get(index, batch.tasks)):
            name = str(copy.get("id") if type(copy) is dict else copy)
            position = positions.get(name, planned)
            if position < planned and (type(copy) is not dict or copy == written[position]):
                members.append(loop.tasks[position])
                continue
            task = _validate_copy(copy, f"batches[{index}].tasks[{place}]")
            position = twins.get((task.id, task.description), positions.get(task.id, planned))
            if position < planned:
                task = _absorb(loop.tasks[position], task)
            else:
                loop.tasks.append(task)
            members.append(task)
        batch.tasks[:] = members


def _validate_copy(copy: Any, place: str) -> LoopTask:
    try:
        task = LoopTask.model_validate(
            {"id": copy} if type(copy) in (str, int) else _described(copy)
        )
    except ValidationError as error:
        raise ValueError(first_fault(error, place)) from None
    if not task.id:
        raise ValueError(f"{place}.id is empty")
    return task


def _absorb(task: LoopTask, copy: LoopTask) -> LoopTask:
    if copy.status > task.status:
        task.status = copy.status
    for name in ("description", "commit_hash"):
        if getattr(copy, name) and not getattr(task, name):
            setattr(task, name, getattr(copy, name))
    if copy.model_extra:
        task.__pydantic_extra__ = {**copy.model_extra, **(task.model_extra or {})}
    return task
