"""What is kept of an archived loop beside its state file, in `.loopdeck/history/NAME.jsonl`.

The first line is the brief, so that listing reads little. The second is how the loop stood.
The rest is its part of the journal.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from loopdeck.core.drive.state import Drive, read_drive
from loopdeck.core.errors import LoopError
from loopdeck.core.history.beginning import Beginning, beginning_of
from loopdeck.core.live.disk import DAMAGE
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.pipeline import Visit
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.project import Project
from loopdeck.core.store import files
from loopdeck.core.store.journal import Event, JournalReader, parse_event
from loopdeck.core.store.ledger import Ledger, Notes
from loopdeck.core.tree.content import Checkout
from loopdeck.core.verify.proof import Alert, Proof, Survey, judge
from loopdeck.core.verify.runs import Run, load_runs, runs_of
from loopdeck.core.verify.survey import Surveyor

_DAMAGE = (OSError, *DAMAGE)


@dataclass(frozen=True)
class Brief:
    goal: str  # empty if it is private
    phase: LoopPhase
    done: int
    total: int
    proof: Proof | None  # None if nobody recorded it
    forced: bool

    @classmethod
    def of(cls, loop: AutonomousLoop, notes: Notes, proof: Proof | None) -> "Brief":
        goal, forced = "" if notes.private else loop.task, notes.forced is not None
        return cls(goal, loop.phase, Plan(loop).done, len(loop.tasks), proof, forced)


@dataclass(frozen=True)
class Record:
    notes: Notes = field(default_factory=Notes)
    runs: Sequence[Run] = ()
    drive: Drive | None = None
    survey: Survey = field(default_factory=Survey)
    proof: Proof | None = None
    beginning: Beginning = field(default_factory=Beginning)
    journal: Sequence[bytes] = ()


def _path(project: Project, name: str) -> Path:
    return project.store / "history" / f"{name}.jsonl"


def ended_runs(project: Project, loop_id: str) -> list[Run]:
    runs = runs_of(loop_id, load_runs(project))
    return [run.cut_short() if run.state == "running" else run for run in runs]


def keep_record(project: Project, name: str, ledger: Ledger, news: Sequence[Event]) -> None:
    """`news` is what has happened in this loop and is not in the journal yet."""
    loop, notes = ledger.current, ledger.notes
    runs, survey, proof = ended_runs(project, loop.id), Survey(), None
    with suppress(LoopError, OSError):  # then the proof stays unknown
        survey = Surveyor(project).survey(loop.id, runs)
        proof = judge(loop, runs, survey)
    if notes.proven and proof is Proof.STALE:  # the tree has moved on since, as to another branch
        checkout = Checkout(*notes.proven) if notes.proven[1] else None
        survey, proof = Survey(checkout=checkout, accepted=survey.accepted), Proof.VERIFIED
    drive = read_drive(project)
    standing = {
        "visits": notes.visits,
        "forced": notes.forced,
        "edited": notes.edited,
        "runs": [run.model_dump() for run in runs],
        "drive": drive.model_dump() if drive and drive.loop == loop.id else None,
        "survey": replace(survey, basis=None),
        "proof": proof,
        "beginning": beginning_of(project, loop.id),
    }
    head = [json.dumps(p, default=vars).encode() for p in (Brief.of(loop, notes, proof), standing)]
    journal = _last_loop([*JournalReader(project).read(), *(event.line() for event in news)])
    (path := _path(project, name)).parent.mkdir(exist_ok=True)
    files.replace(path, b"\n".join([*head, *journal, b""]))


def _last_loop(lines: list[bytes]) -> list[bytes]:
    for n in reversed(range(len(lines))):
        if b'"began ' in lines[n] and parse_event(lines[n]).kind == "loop":
            return lines[n:]
    return lines


def read_brief(project: Project, name: str) -> Brief | None:
    with suppress(*_DAMAGE), _path(project, name).open("rb") as file:
        data = json.loads(file.readline())
        phase, proof = LoopPhase(data["phase"]), _proof(data["proof"])
        done, total = int(data["done"]), int(data["total"])
        return Brief(str(data["goal"]), phase, done, total, proof, bool(data["forced"]))
    return None


def read_record(project: Project, name: str) -> Record | None:
    """None if there is none, or if it is not as loopdeck wrote it."""
    with suppress(*_DAMAGE):
        _, standing, *journal = _path(project, name).read_bytes().splitlines()
        data = json.loads(standing)
        visits = tuple(Visit(LoopPhase(phase), *rest) for phase, *rest in data["visits"])
        return Record(
            Notes(visits=visits, forced=data["forced"], edited=dict(data["edited"])),
            tuple(map(Run.model_validate, data["runs"])),
            _ended(Drive.model_validate(data["drive"])) if data["drive"] else None,
            _survey(data["survey"]),
            _proof(data["proof"]),
            Beginning.from_json(data["beginning"]),
            journal,
        )
    return None


def _proof(word: str | None) -> Proof | None:
    return Proof(word) if word else None


def _ended(drive: Drive) -> Drive:
    return drive.model_copy(update={"ending": drive.ending or "interrupted", "waiting": None})


def _survey(data: dict[str, Any]) -> Survey:
    return Survey(
        checkout=data["checkout"] and Checkout(*data["checkout"]),
        changed=tuple(data["changed"]),
        doubt=data["doubt"],
        alerts=tuple(Alert(kind, message, (*tests,)) for kind, message, tests in data["alerts"]),
        accepted=tuple(data["accepted"]),
    )
