"""Giving each new item an id that no other task of the loop has."""

import re
from collections.abc import Iterator
from itertools import count
from pathlib import PurePath

from loopdeck.core.plans.items import Item, Source
from loopdeck.core.plans.memory import Imported

_PLAIN_NAMES = {"tasks", "prd", "issues", "specs", "scripts"}


def name_items(source: Source, plan: Imported, ids: dict[Item, str], taken: set[str]) -> None:
    """Fill in `ids`, which has the items that the loop knows already."""
    new = [item for item in source.items if item not in ids]
    if not ids and (clash := next((item for item in new if item.id in taken), None)):
        stem, prefixes = _stem(plan), {id.rpartition("/")[0] for id in taken}
        options = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        plan.prefix = next(option for option in options if option not in prefixes) + "/"
        begin = f"so this plan's ids begin with {plan.prefix}"
        source.warn(clash.place, f"the loop has another {clash.id}, {begin}")
    # Stated ids go first, so that an invented one never takes theirs.
    for item in new:
        if item.id and (id := plan.prefix + item.id) not in taken:
            ids[item] = id
            taken.add(id)
    spares: dict[str, Iterator[int]] = {}
    unnamed = "T" if source.format == "checklist" else "item-"
    for item in new:
        if item not in ids:
            stem = plan.prefix + (f"{item.id}-" if item.id else unnamed)
            numbers = spares.setdefault(stem, count(2 if item.id else 1))
            ids[item] = next(id for number in numbers if (id := f"{stem}{number}") not in taken)
            taken.add(ids[item])
            if item.id:
                source.warn(item.place, f"duplicate id {item.id}; imported as {ids[item]}")


def _stem(plan: Imported) -> str:
    """The tag, or else the most telling part of the path."""
    path = PurePath(plan.file)
    names = (plan.part, path.stem, *reversed(path.parent.parts))
    name = next((name for name in names if name and name not in _PLAIN_NAMES), path.stem)
    return re.sub(r"[\W_]+", "-", name)[:16].strip("-") or "plan"
