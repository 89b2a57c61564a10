"""What earlier imports brought into the loop.

It is kept beside the state file, whose shape is fixed and which an agent may rewrite.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from loopdeck.core.plans.items import Source
from loopdeck.core.project import Project
from loopdeck.core.store import files


class Entry(NamedTuple):
    """An item as it was last imported."""

    task: str  # its id in the loop
    id: str
    title: str
    section: str
    status: str
    digests: list[int]  # of its fields, to tell a change in the plan from one in the loop


@dataclass
class Imported:
    file: str  # empty once another plan has taken its place
    part: str
    title: str
    prefix: str = ""  # keeps its ids apart from those of another plan
    entries: list[Entry] = field(default_factory=list)


def _path(project: Project) -> Path:
    return project.store / "imports.json"


def load(project: Project, loop_id: str) -> list[Imported]:
    """Nothing, if the record is damaged: tasks are then recognised by their text."""
    with suppress(ValueError, LookupError, TypeError):
        written = json.loads(files.read_sealed(_path(project)) or b"{}")
        if written["loop"] == loop_id:
            return [
                Imported(**plan | {"entries": [Entry(*entry) for entry in plan["entries"]]})
                for plan in written["plans"]
            ]
    return []


def save(project: Project, loop_id: str, plans: list[Imported]) -> None:
    document = {"loop": loop_id, "plans": [vars(plan) for plan in plans]}
    files.seal(_path(project), json.dumps(document).encode())


def recall(plans: list[Imported], source: Source, file: str, root: Path) -> Imported:
    """The record of this plan, which is added to `plans` if there is none."""
    titles = {item.title for item in source.items}
    for plan in sorted(plans, key=lambda plan: plan.file != file):
        if plan.part != source.part:
            continue
        shared = sum(entry.title in titles for entry in plan.entries)
        if plan.file == file:
            # ralph writes each feature to the same file, numbered from US-001 again.
            is_same = shared > 0 or plan.title == source.title
            plan.file = ""
        elif plan.file and (root / plan.file).exists():
            is_same = plan.title == source.title and shared == len(plan.entries) == len(
                source.items
            )
        else:
            is_same = shared * 2 > len(plan.entries)
        if is_same:
            plan.file, plan.title = file, source.title
            return plan
    plans.append(Imported(file, source.part, source.title))
    return plans[-1]
