"""Task Master's `tasks.json`, tagged or not."""

import re

from loopdeck.core.errors import BadInput
from loopdeck.core.plans.items import Item, Source
from loopdeck.core.plans.ordering import contain
from loopdeck.core.plans.readers import fields
from loopdeck.core.plans.readers.fields import Fields
from loopdeck.core.plans.repairs import resolve
from loopdeck.core.text import count, some, suggestion

FORMAT = "taskmaster"
_DEFAULT_TAG = "master"
_MEDIUM = 2
_LOG_TAG = re.compile(r"</?info added on [^>\n]{0,60}>\n?")


def read(document: object, tag: str | None) -> Source | None:
    if not (lists := _lists(document)):
        return None
    filled = [name for name, (_, tasks) in lists.items() if tasks]
    if tag is not None and tag not in lists:
        hint = suggestion(tag, lists) or f" It has: {some(lists, 20)}"
        raise BadInput(f"it has no tag '{tag}'.{hint}")
    chosen = tag or next(iter(sorted(filled, key=_DEFAULT_TAG.__ne__)), next(iter(lists)))
    source = Source(FORMAT, part="" if chosen == _DEFAULT_TAG else chosen)
    for name in filled:
        if tag is None and name != chosen:
            path, tasks = lists[name]
            source.warn(path, f"{count(len(tasks), 'task')} left out; import with --tag {name}")

    families = []
    for place, record in fields.entries(source, *lists[chosen]):
        parent = _add(source, place, fields.scalar(record.get("id")), record)
        rank = fields.priority(source, parent, record, _MEDIUM)
        families.append((rank, parent, _subtasks(source, parent, record)))
    tops = {parent.id for _, parent, _ in families}
    for _, parent, children in families:
        _qualify(parent, children, tops)
    resolve(source)
    source.items = []
    for _, parent, children in sorted(families, key=lambda family: family[0]):
        contain(parent, children)
        source.items += [parent, *children]
    return source


def _lists(document: object) -> dict[str, tuple[str, list[object]]]:
    """Each tag's JSON path and tasks."""
    if isinstance(document, list):
        titled = any(isinstance(entry, dict) and "title" in entry for entry in document)
        return {_DEFAULT_TAG: ("$", document)} if titled else {}
    if not isinstance(document, dict):
        return {}
    holders = [(_DEFAULT_TAG, "$", document)]
    holders += [(name, f"$.{name}", holder) for name, holder in document.items()]
    if isinstance(nested := document.get("tags"), dict):
        holders += [(name, f"$.tags.{name}", holder) for name, holder in nested.items()]
    lists: dict[str, tuple[str, list[object]]] = {}
    for name, path, holder in holders:
        if isinstance(holder, dict) and isinstance(holder.get("tasks"), list):
            taken = name in lists and lists[name][1]
            lists[fields.scalar(path[2:] if taken else name)] = f"{path}.tasks", holder["tasks"]
    return lists


def _add(source: Source, place: str, id: str, record: Fields) -> Item:
    detail = _LOG_TAG.sub("", fields.texts(record, "description", "details"))
    item = source.add(Item(place, id, fields.text(record, "title", "name"), detail))
    item.verification = fields.text(record, "testStrategy", "acceptanceCriteria")
    item.references = fields.ids(record, "dependencies")
    fields.set_status(source, item, fields.text(record, "status"))
    return item


def _subtasks(source: Source, parent: Item, record: Fields) -> list[Item]:
    children: list[Item] = []
    holders = [(parent, record)]
    for holder, held in holders:
        found = fields.entries(source, f"{holder.place}.subtasks", held.get("subtasks"))
        for number, (place, entry) in enumerate(found, 1):
            id = fields.scalar(entry.get("id")) or str(number)
            if not id.startswith(f"{holder.id}."):
                id = f"{holder.id}.{id}" if holder.id else ""
            child = _add(source, place, id, entry)
            child.section = holder.title
            if not entry.get("status"):
                child.status = holder.status
            if holder.dropped and not child.dropped:
                child.dropped = f"{parent.name} is not imported"
            children.append(child)
            holders.append((child, entry))
    return children


def _qualify(parent: Item, children: list[Item], tops: set[str]) -> None:
    """Decide whether a bare number means a sibling or a top-level task.

    An earlier sibling wins. So does a later one, unless the parent is or waits for that task.
    """
    siblings, inherited = {child.id for child in children}, {parent.id, *parent.references}
    earlier: set[str] = set()
    for child in children:
        for index, id in enumerate(child.references):
            sibling = f"{child.id.rpartition('.')[0]}.{id}"
            is_top = id in tops and (id in inherited or sibling == child.id)
            if sibling in earlier or (sibling in siblings and not is_top):
                child.references[index] = sibling
        # Naming the parent says no more than being its subtask does.
        child.references = [id for id in child.references if id != parent.id]
        earlier.add(child.id)
