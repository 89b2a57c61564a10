"""Making a plan's dependencies sound, and naming each repair. Linear, and without recursion."""

from loopdeck.core.loop.cycles import knots
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.plans.items import Item, Source
from loopdeck.core.text import shorten, some

_LONGEST_CYCLE_SHOWN = 10


def by_id(source: Source) -> dict[str, Item]:
    """Where an id repeats, it means its first item that is to be imported."""
    ranked = sorted(source.items, key=lambda item: bool(item.dropped))
    return {item.id: item for item in reversed(ranked) if item.id}


def resolve(source: Source) -> None:
    """Turn the ids that items refer to into the items."""
    known = by_id(source)
    any_case = {id.casefold(): item for id, item in known.items()}
    for item in source.items:
        for id in dict.fromkeys(item.references):
            if needed := known.get(id) or any_case.get("-".join(id.casefold().split())):
                item.stated.append(needed)
            elif not item.dropped:
                missing = f"{shorten(id, 80)}, which is not in the plan"
                source.warn(item.place, f"{item.name} no longer waits for {missing}")
        item.references = []


def repair(source: Source) -> None:
    """Afterwards, each item is to be imported, and the dependencies have no cycle."""
    resolve(source)
    for item in source.items:
        if item.dropped:
            source.warn(item.place, f"{item.name} is left out: {item.dropped}")
            continue
        if item.put_off and item.status is not TaskStatus.DONE:
            source.warn(item.place, f"{item.name} is marked {item.put_off}; imported as pending")
        for needed in item.stated:
            if needed.dropped:
                why = f"{needed.name} ({needed.dropped})"
                source.warn(item.place, f"{item.name} no longer waits for {why}")
        item.stated = [needed for needed in dict.fromkeys(item.stated) if not needed.dropped]
        item.implied = [needed for needed in item.implied if not needed.dropped]
    source.items = [item for item in source.items if not item.dropped]
    _yield_to_stated(source, _break_cycles(source))


def _break_cycles(source: Source) -> dict[Item, int]:
    """Drop each stated dependency that closes a cycle. Returns an order that suits the rest."""
    rank: dict[Item, int] = {}
    for first in source.items:
        if first in rank:
            continue
        path, ahead, depths = [first], [iter(first.stated)], {first: 0}
        while path:
            item, needed = path[-1], next(ahead[-1], None)
            if needed is None:
                # What has no rank yet is still on the path, so it closed a cycle.
                item.stated = [other for other in item.stated if other in rank]
                rank[path.pop()] = len(rank)
                ahead.pop()
            elif needed not in depths and needed not in rank:
                depths[needed] = len(path)
                path.append(needed)
                ahead.append(iter(needed.stated))
            elif needed not in rank:
                start = depths[needed]
                names = [other.name for other in path[start : start + _LONGEST_CYCLE_SHOWN]]
                if len(path) - start > _LONGEST_CYCLE_SHOWN:
                    names[-2:] = ["…", item.name]
                cycle = f"dependency cycle {' → '.join([*names, needed.name])}"
                source.warn(item.place, f"{cycle}; {item.name} no longer waits for {needed.name}")
    return rank


def _yield_to_stated(source: Source, rank: dict[Item, int]) -> None:
    """Where the implied order contradicts what the plan says outright, it gives way."""
    items = source.items
    if not any(item.implied for item in items):
        return
    positions = {item: n for n, item in enumerate(items)}
    needs = [[positions[needed] for needed in (*item.stated, *item.implied)] for item in items]
    dependents: list[list[int]] = [[] for _ in items]
    for position, needed in enumerate(needs):
        for other in needed:
            dependents[other].append(position)
    for knot in knots(range(len(items)), needs, dependents):
        members = {items[position] for position in knot}
        for position in knot:
            item = items[position]
            lost = {o: o.name for o in item.implied if o in members and rank[o] >= rank[item]}
            if lost:
                item.implied = [other for other in item.implied if other not in lost]
                gone = f"{item.name} no longer waits for {some(lost.values())}"
                source.warn(item.place, f"the plan's order makes a dependency cycle; {gone}")
