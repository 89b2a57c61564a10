"""Earlier loops, as they stood when they were archived."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from loopdeck.core.errors import BadInput, Unreadable, explain
from loopdeck.core.history.beginning import Beginning, beginning_of
from loopdeck.core.history.record import Brief, Record, ended_runs, read_brief, read_record
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.plan import Plan
from loopdeck.core.project import Project
from loopdeck.core.store import codec
from loopdeck.core.store.ledger import PRIVATE_MARK, Notes
from loopdeck.core.text import shorten, some
from loopdeck.core.verify.gates import Check, GatePlan
from loopdeck.core.verify.logs import LogFollower
from loopdeck.core.verify.runs import log_paths, standing_checks
from loopdeck.core.view import ShownCheck, View


@dataclass(frozen=True)
class Archived(Brief):
    name: str
    when: float


@dataclass(frozen=True, eq=False)
class ArchivedView(View):
    """It never changes. Here a `proof` of None means that nobody recorded it."""

    name: str = ""
    when: float = 0  # it was archived
    beginning: Beginning = field(default_factory=Beginning)


def list_archive(project: Project) -> list[Archived]:
    """Newest first. Files that hold no loop, such as those that `restore` set aside, are not."""
    found = []
    for path in _files(project):
        with suppress(Unreadable, OSError):
            if (brief := read_brief(project, path.stem)) is None:
                brief = Brief.of(loop := _load(path), Notes(private=_is_private(loop)), None)
            found.append(Archived(**vars(brief), name=path.stem, when=_when(path)))
    return sorted(found, key=lambda archived: (archived.when, archived.name), reverse=True)


def archived_view(project: Project, name: str) -> ArchivedView:
    """`name` may be any part of a name that fits one loop alone."""
    path = _find(project, name)
    loop = _load(path)
    record = read_record(project, path.stem) or Record(runs=ended_runs(project, loop.id))
    checks = [
        ShownCheck(run, position, LogFollower(log_paths(project, run)[position]).read())
        for run, position in standing_checks(record.runs)
    ]
    return ArchivedView(
        project,
        loop,
        Plan(loop, record.notes.edited),
        replace(record.notes, private=_is_private(loop)),
        journal=record.journal,
        gates=GatePlan(tuple(Check(c.check.gate, c.check.command, "as it ran") for c in checks)),
        drive=record.drive,
        runs=record.runs,
        checks=checks,
        survey=record.survey,
        proof=record.proof,
        name=path.stem,
        when=_when(path),
        beginning=record.beginning,
    )


def beginning_in(view: View) -> Beginning:
    if isinstance(view, ArchivedView):
        return view.beginning
    return beginning_of(view.project, view.loop_id)


def _files(project: Project) -> list[Path]:
    return [path for path in project.archive.glob("*.json") if path.is_file()]


def _find(project: Project, name: str) -> Path:
    paths, part = _files(project), Path(name).name.removesuffix(".json")
    fitting = [p for p in paths if p.stem == part] or [p for p in paths if part and part in p.stem]
    if not fitting:
        raise BadInput(f"No archived loop is named '{shorten(name, 80)}'. See: loopdeck archive")
    if len(fitting) > 1:
        raise BadInput(f"'{name}' fits several loops: {some(sorted(p.stem for p in fitting))}.")
    return fitting[0]


def _load(path: Path) -> AutonomousLoop:
    try:
        if excess := codec.too_large(path.stat().st_size):
            raise Unreadable(excess)
        return codec.decode(path.read_bytes())
    except (Unreadable, OSError) as error:
        raise Unreadable(f"The archived {path.name} cannot be read: {explain(error)}.") from None


def _is_private(loop: AutonomousLoop) -> bool:
    return bool((loop.model_extra or {}).get(PRIVATE_MARK))


def _when(path: Path) -> float:
    """The name tells, and unlike the file's own time it survives a copy."""
    if stamp := re.match(r"\d{8}-\d{12}", path.name):
        with suppress(ValueError):
            return datetime.strptime(stamp[0], "%Y%m%d-%H%M%S%f").replace(tzinfo=UTC).timestamp()
    return path.stat().st_mtime
