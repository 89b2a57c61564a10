"""Signs that the gates were weakened since the loop began."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from loopdeck.core.errors import LoopError
from loopdeck.core.project import Project
from loopdeck.core.store import files
from loopdeck.core.text import count, some
from loopdeck.core.tree.content import Look
from loopdeck.core.verify.evidence import Approvals, Baseline, Evidence, TestHistory
from loopdeck.core.verify.guards.definitions import UNKNOWN, compare_definitions, define_gates
from loopdeck.core.verify.guards.inventory import compare_tests, scan_files
from loopdeck.core.verify.planning import plan_gates
from loopdeck.core.verify.proof import Alert


def current_definitions(project: Project) -> dict[str, str] | None:
    """None while a malformed file keeps the gates from being planned."""
    try:
        return define_gates(project.root, plan_gates(project))
    except LoopError:
        return None


def take_baseline(look: Look) -> Baseline:
    tests = scan_files(Path(look.tree.root), look.paths())
    return Baseline(look.snapshot, {path: found for path, found in tests.items() if found})


def note_beginning(project: Project, evidence: Evidence, look: Look) -> None:
    """Remember the tests, if this is the first look, and any gate that is new since the last."""
    baseline = None if evidence.has_baseline() else take_baseline(look)
    definitions = current_definitions(project) or {}
    with files.store_lock(project):
        approvals = evidence.approvals()
        new = {
            label: [value]
            for label, value in definitions.items()
            if label not in approvals.definitions and value != UNKNOWN
        }
        if new:
            evidence.save(approvals=Approvals(approvals.definitions | new, approvals.accepted))
        if baseline and not evidence.has_baseline():
            evidence.save(baseline=baseline)


def find_alerts(
    before: Mapping[str, Any],
    after: Mapping[str, Any],
    history: TestHistory,
    approved: Mapping[str, Sequence[str]],
    definitions: Mapping[str, str] | None,
) -> Iterator[Alert]:
    """`before` and `after` are the tests of the files that changed. One cause makes one alert."""
    lapsed = [test for test in history.failing.values() if test.lapse]
    for lapse, words in (("vanished", "no longer run"), ("skipped", "now skipped")):
        if names := [test.name for test in lapsed if test.lapse == lapse]:
            verbs = ("was", "is") if len(names) == 1 else ("were", "are")
            yield Alert(
                f"test_{lapse}", f"{some(names)} {verbs[0]} failing, and {verbs[1]} {words}"
            )

    told = {test.own_name for test in lapsed}
    changes = [change for change in compare_tests(before, after) if change.name not in told]
    groups: dict[tuple[str, str], list[str]] = {}
    for change in changes:
        groups.setdefault((change.kind, change.path), []).append(change.name)
    for (kind, path), names in groups.items():
        was = "was" if len(names) == 1 else "were"
        what = f"{was} deleted from" if kind == "deleted" else "gained a skip mark in"
        yield Alert(f"test_{kind}", f"{some(names)} {what} {path}", tuple(names))

    if history.most - history.last > len(lapsed) + len(changes):
        ran = f"{count(history.last, 'test')} ran, and earlier in the loop {history.most:,} did"
        yield Alert("fewer_tests", ran)
    if definitions is not None:
        for definition in compare_definitions(approved, definitions):
            yield Alert("gate_changed", definition.message)
