"""The issues of beads, one JSON object a line."""

from collections.abc import Iterable

from loopdeck.core.plans.items import Item, Source
from loopdeck.core.plans.ordering import contain
from loopdeck.core.plans.readers import fields
from loopdeck.core.plans.readers.fields import Fields
from loopdeck.core.plans.repairs import by_id, resolve

_PEOPLE = ("owner", "assignee", "created_by")


def is_bead(value: object) -> bool:
    return isinstance(value, dict) and "id" in value and ("title" in value or "status" in value)


def read(records: Iterable[tuple[str, object]]) -> Source:
    """`records` are places, each with what was parsed there."""
    source = Source("beads")
    priorities: dict[Item, float] = {}
    parents: list[tuple[str, Item]] = []
    for place, record in _latest(source, records):
        item = source.add(_item(place, record))
        fields.set_status(source, item, fields.text(record, "status"))
        priorities[item] = fields.priority(source, item, record)
        links = record.get("dependencies")
        for link in links if isinstance(links, list) else ():
            link = link if isinstance(link, dict) else {"depends_on_id": link}
            other = fields.text(link, "depends_on_id", "id")
            kind = fields.text(link, "type", "dependency_type").lower() or "blocks"
            if other and kind in ("blocks", "blocked-by"):
                item.references.append(other)
            elif kind == "parent-child":
                parents.append((other, item))
    resolve(source)
    known = by_id(source)
    families: dict[Item, list[Item]] = {}
    for id, child in parents:
        if (parent := known.get(id)) and parent is not child and not parent.dropped:
            child.section = parent.title
            families.setdefault(parent, []).append(child)
    for parent, children in families.items():
        contain(parent, children)
    source.items.sort(key=priorities.__getitem__)
    return source


def _latest(source: Source, records: Iterable[tuple[str, object]]) -> list[tuple[str, Fields]]:
    """A merge can leave two versions of an issue. Two that merely share an id are both kept."""
    kept: dict[tuple[str, str], tuple[str, Fields]] = {}
    for place, record in records:
        if not (isinstance(record, dict) and is_bead(record)):
            source.warn(place, "left out: it is not an issue in valid JSON")
            continue
        key = fields.text(record, "id"), fields.text(record, "created_at") or _title(record)
        versions = [kept[key], (place, record)] if key in kept else [(place, record)]
        versions.sort(key=lambda version: fields.text(version[1], "updated_at"))
        kept[key] = versions.pop()
        for older, _ in versions:
            source.warn(older, f"duplicate id {key[0]}; the version on {kept[key][0]} is used")
    return list(kept.values())


def _title(record: Fields) -> str:
    return fields.text(record, "title")


def _item(place: str, record: Fields) -> Item:
    title, detail = _title(record), fields.texts(record, "description", "design", "notes")
    criteria = fields.text(record, "acceptance_criteria")
    for key in _PEOPLE:  # a signature in the text would carry over what the fields do not
        if "@" in (address := fields.text(record, key)):
            title, detail, criteria = (t.replace(address, "…") for t in (title, detail, criteria))
    return Item(place, fields.text(record, "id"), title, detail, verification=criteria)
