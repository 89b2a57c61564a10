"""Working out the loop's tasks after an import. Nothing here writes."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zlib import crc32

from loopdeck.core.loop.records import LoopTask
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.plans.items import Item, Source, paragraphs
from loopdeck.core.plans.matching import match
from loopdeck.core.plans.memory import Entry, Imported
from loopdeck.core.plans.naming import name_items
from loopdeck.core.plans.prose import paths_in
from loopdeck.core.text import shorten

_LONGEST_DETAIL = 8000
_LONGEST_SECTION = 200


@dataclass
class Merge:
    tasks: list[LoopTask] = field(default_factory=list)  # all of the loop's
    imported: list[LoopTask] = field(default_factory=list)  # those of this plan
    added: int = 0
    replaced: list[LoopTask] = field(default_factory=list)  # as they were
    removed: list[LoopTask] = field(default_factory=list)


@dataclass
class Merger:
    source: Source
    plan: Imported  # is brought up to date
    others: list[Imported]
    root: Path
    present: list[LoopTask]
    unwanted: Collection[str]  # ids of tasks that were removed from the loop on purpose
    may_remove: bool

    def merge(self) -> Merge:
        source, result = self.source, Merge()
        current = {task.id: task for task in reversed(self.present)}
        known = match(source, self.plan.entries)
        ids = {item: entry.task for item, entry in known.items()}
        self._adopt(ids)
        remembered = {entry.task for plan in (self.plan, *self.others) for entry in plan.entries}
        name_items(source, self.plan, ids, remembered | current.keys())
        absent = {i for i in known if ids[i] not in current and ids[i] in self.unwanted}

        entries = []
        for item in source.items:
            id, entry = ids[item], known.get(item)
            needs = (ids[other] for other in (*item.stated, *item.implied) if other not in absent)
            fields = self._fields(item, list(dict.fromkeys(needs)))
            digests = [crc32(ascii(value).encode()) for value in fields.values()]
            entries.append(Entry(id, item.id, item.title, item.section, item.status, digests))
            if entry and item.id != entry.id and item.id:
                source.warn(item.place, f"{item.id} was imported before, and stays {id}")
            if item in absent:
                source.warn(item.place, f"{id} is left out: it was removed from the loop")
            elif old := current.get(id):
                result.imported.append(self._updated(old, item, fields, entry, digests))
                if result.imported[-1] is not old:
                    result.replaced.append(old)
            else:
                result.imported.append(LoopTask(id=id, status=item.status, **fields))
                result.added += 1

        ours = {task.id for task in result.imported}
        first = next((n for n, task in enumerate(self.present) if task.id in ours), None)
        rest = [
            task for task in self.present if task.id not in ours or task is not current[task.id]
        ]
        at = len(rest) if first is None else first
        result.tasks = [*rest[:at], *result.imported, *rest[at:]]
        listed = set(ids.values())
        gone = [e for e in self.plan.entries if e.task not in listed and e.task in current]
        self.plan.entries = entries + self._retire(gone, current, result)
        return result

    def _adopt(self, ids: dict[Item, str]) -> None:
        """Take over tasks of the same wording that belong to no plan, rather than repeat them."""
        owned = {entry.task for plan in (self.plan, *self.others) for entry in plan.entries}
        free: dict[str, list[str]] = {}
        for task in reversed(self.present):
            if task.id not in owned:
                owned.add(task.id)
                free.setdefault(task.description.partition("\n")[0], []).append(task.id)
        for item in self.source.items:
            if item not in ids and (twins := free.get(item.title)):
                ids[item] = twins.pop()

    def _fields(self, item: Item, needs: list[str]) -> dict[str, Any]:
        detail = item.detail
        if len(detail) > _LONGEST_DETAIL:
            detail = f"{shorten(detail, _LONGEST_DETAIL)}\nThe rest is in {self.plan.file}."
            cut = f"is cut at {_LONGEST_DETAIL:,} characters"
            self.source.warn(item.place, f"the text of {item.name} {cut}")
        context = item.section and f"Part of: {shorten(item.section, _LONGEST_SECTION)}"
        return {
            "description": paragraphs(item.title, detail, context),
            "touches_files": paths_in(f"{item.title}\n{item.detail[:_LONGEST_DETAIL]}", self.root),
            "depends_on": needs,
            "verification": shorten(item.verification, _LONGEST_DETAIL),
        }

    def _updated(
        self, old: LoopTask, item: Item, fields: dict[str, Any], last: Entry | None, now: list[int]
    ) -> LoopTask:
        """Only what has changed in the plan is taken, so edits made in the loop stand."""
        changes = {
            name: value
            for n, (name, value) in enumerate(fields.items())
            if (last.digests[n : n + 1] != [now[n]] if last else value)
            and value != getattr(old, name)
        }
        if last and last.title != item.title and item.id and old.status > item.status:
            self.source.warn(item.place, f"{old.id} has new wording, and stays {old.status}")
        if not last or last.status != item.status:
            if item.status > old.status:
                changes["status"] = item.status
            elif last and last.status == old.status == TaskStatus.DONE:
                self.source.warn(item.place, f"{old.id} is open again here, and stays done")
        return old.model_copy(update=changes) if changes else old

    def _retire(
        self, gone: list[Entry], current: dict[str, LoopTask], result: Merge
    ) -> list[Entry]:
        """Remove what the plan has lost, unless it was begun or is needed. Returns what stays."""
        going = {e.task for e in gone if current[e.task].status is TaskStatus.PENDING}
        going = going if self.may_remove else set()
        staying = [task for task in result.tasks if task.id not in going] if going else []
        for task in staying:
            for id in going.intersection(task.depends_on):
                going.remove(id)
                staying.append(current[id])
        for entry in gone:
            fate = "removed" if entry.task in going else f"kept ({current[entry.task].status})"
            self.source.warn(entry.task, f"“{entry.title}” is no longer in the plan; {fate}")
        result.removed = [task for task in result.tasks if task.id in going]
        result.tasks = [task for task in result.tasks if task.id not in going]
        return [entry for entry in gone if entry.task not in going]
