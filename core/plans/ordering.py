"""Order that a format implies, as a number of dependencies proportional to the tasks."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.plans.items import Item

_MOST_EDGES_EACH = 16


def wait_for(items: Sequence[Item], needed: Sequence[Item]) -> None:
    """Between two wide groups, the first item stands in for all that the others wait for."""
    if len(items) * len(needed) > _MOST_EDGES_EACH * (len(items) + len(needed)):
        items[0].implied += needed
        items, needed = items[1:], items[:1]
    for item in items:
        item.implied += needed


class Front(NamedTuple):
    """How far a sequence has got."""

    last: Sequence[Item] = ()
    # Waiting for a ticked step holds nothing up, so the open step before it is waited for too.
    passed_over: Sequence[Item] = ()

    def then(self, step: Sequence[Item]) -> "Front":
        """Put items that may run together after this front."""
        step = [item for item in step if not item.dropped]
        wanted = [item for item in step if not item.put_off]
        wait_for(step, self.last if wanted else self.last[-_MOST_EDGES_EACH:])
        if not wanted:
            return self
        if unfinished := _open(wanted):
            wait_for(unfinished, self.passed_over)
            return Front(wanted)
        return Front(wanted, _open(self.last) or self.passed_over)

    def through(self, steps: Iterable[Sequence[Item]]) -> "Front":
        front = self
        for step in steps:
            front = front.then(step)
        return front


def joined(fronts: Iterable[Front]) -> Front:
    """The point at which several sequences have all ended."""
    last: dict[Item, None] = {}
    for front in fronts:
        last |= dict.fromkeys((*front.last, *front.passed_over))
    return Front(list(last))


def _open(items: Sequence[Item]) -> list[Item]:
    return [item for item in items if item.status is not TaskStatus.DONE]


def contain(parent: Item, children: Sequence[Item]) -> None:
    """Children wait for what their parent does, and the parent closes after them."""
    inside = set(children)
    leading = [child for child in children if inside.isdisjoint(child.stated)]
    wait_for(leading, [needed for needed in parent.stated if needed not in inside])
    parent.implied += [c for c in children if not c.put_off and parent not in c.stated]
