"""What defines the gates, and whether it now checks less than it did. Nothing is run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path

from loopdeck.core.text import printable, shorten, some
from loopdeck.core.verify.gates import Gate, GatePlan
from loopdeck.core.verify.guards.definition import UNKNOWN, Definition, Step
from loopdeck.core.verify.guards.files import Files
from loopdeck.core.verify.guards.tasks import Body, Task
from loopdeck.core.verify.guards.terms import Terms
from loopdeck.core.verify.guards.tracing import Tracer

__all__ = ["UNKNOWN", "DefinitionChange", "compare_definitions", "define_gates"]

_LABELS = {gate: f"the {gate.label} gate's command" for gate in Gate}
_GATES = {label: gate for gate, label in _LABELS.items()}
_QUOTED = 48  # characters


@dataclass(frozen=True)
class DefinitionChange:
    label: str
    message: str


def define_gates(root: Path, plan: GatePlan) -> dict[str, str]:
    """A value, to store and to compare, for each gate that is set up and all that it reaches."""
    return Tracer(Files(root)).trace(
        Task(label, ".", partial(Body, commands))
        for gate, label in _LABELS.items()
        if (commands := [check.command for check in plan.checks if check.gate is gate])
    )


def compare_definitions(
    approved: Mapping[str, Sequence[str]], current: Mapping[str, str]
) -> list[DefinitionChange]:
    """The definitions that check less than each of their approved values. "" approves an absence.

    What the gates no longer reach is reported once, under the definition that let go of it.
    """
    comparison = _Comparison(approved, current)
    return [
        DefinitionChange(label, printable(message))
        for label in approved
        if (label in current or label in _GATES) and (message := comparison.change(label))
    ]


class _Comparison:
    def __init__(self, approved: Mapping[str, Sequence[str]], current: Mapping[str, str]) -> None:
        self._approved = {
            label: list(filter(None, map(Definition.decode, values)))
            for label, values in approved.items()
        }
        self._current = {label: Definition.decode(value) for label, value in current.items()}

    def change(self, label: str) -> str | None:
        accepted, now = self._approved[label], self._current.get(label, Definition())
        if not accepted or not now:
            return None
        if now.options:
            losses = [list((old.options or Terms()).losses(now.options)) for old in accepted]
            where = f" in {now.text}" if now.text and " in " not in label else ""
            return shorten(f"{label}{where} {some(losses[-1], 2)}", 160) if all(losses) else None
        if self._is_kept(label, self._steps_run_by([label, *_GATES]), {}):
            return None
        if label not in self._current:
            return f"the {_GATES[label].label} gate no longer runs {_quoted(accepted[-1].text)}"
        return f"{label} {_difference(accepted[-1].text, now.text)}"

    def _steps_run_by(self, labels: Iterable[str]) -> dict[str, Step]:
        """Work may move to any definition that is called in full.

        The key is the step's `repr`, so that an unchanged one is found without a search.
        """
        steps: dict[str, Step] = {}
        reached = list(dict.fromkeys(labels))
        for label in reached:
            for step in (self._current.get(label) or Definition()).steps:
                steps[repr(step)] = step
                in_full = step.calls and step.does_all_of(Step(step.program))
                if in_full and step.program in self._current and step.program not in reached:
                    reached.append(step.program)
        return steps

    def _is_kept(self, label: str, running: dict[str, Step], known: dict[str, bool]) -> bool:
        """Whether all the work of one of a label's approved values is still done."""
        if label not in known:
            known[label] = True  # for definitions that call each other
            known[label] = any(
                all(
                    repr(old) in running
                    or any(step.does_all_of(old) for step in running.values())
                    or (old.calls and self._is_kept(old.program, running, known))
                    for old in definition.steps
                )
                for definition in self._approved.get(label, ())
            )
        return known[label]


def _difference(old: str, new: str) -> str:
    if not new:
        return f"no longer runs {_quoted(old)}"
    if old == new:
        return f"no longer has to pass all of {_quoted(old)}"
    # In long commands, show the part that differs.
    same = next(n for n, (a, b) in enumerate(zip_longest(old, new)) if a != b)
    cut = old.rfind(" ", 0, max(same - 12, 0)) + 1
    if cut and max(len(old), len(new)) > _QUOTED:
        old, new = f"…{old[cut:]}", f"…{new[cut:]}"
    return f"changed from {_quoted(old)} to {_quoted(new)}"


def _quoted(text: str) -> str:
    return f'"{shorten(text, _QUOTED)}"'
