"""Finding dependency cycles, in linear time and without recursion. Tasks are plan positions."""

from collections.abc import Collection, Iterator, Sequence

Edges = Sequence[Sequence[int]]


def knots(stuck: Collection[int], needs: Edges, dependents: Edges) -> Iterator[list[int]]:
    """Groups of tasks that all wait for each other, each after the groups that it needs.

    Kosaraju's algorithm. A task that merely waits for a cycle is a group of its own.
    """
    unvisited, finished = set(stuck), []
    path = [(-1, iter(stuck))]
    while path:
        following = next((task for task in path[-1][1] if task in unvisited), None)
        if following is None:
            finished.append(path.pop()[0])
        else:
            unvisited.remove(following)
            path.append((following, iter(dependents[following])))

    ungrouped = set(stuck)
    for first in reversed(finished):
        if first in ungrouped:
            ungrouped.remove(first)
            knot = [first]
            for task in knot:
                found = ungrouped.intersection(needs[task])
                ungrouped -= found
                knot += found
            yield sorted(knot)


def shortest_cycle(knot: Sequence[int], needs: Edges) -> list[int]:
    """The shortest way from the knot's first task back to it. Empty if there is none."""
    first, unvisited = knot[0], set(knot[1:])
    came_from: dict[int, int] = {}
    queue = [first]
    for task in queue:
        for needed in needs[task]:
            if needed == first:
                cycle = [task]
                while cycle[-1] != first:
                    cycle.append(came_from[cycle[-1]])
                return cycle[::-1]
            if needed in unvisited:
                unvisited.remove(needed)
                came_from[needed] = task
                queue.append(needed)
    return []
