"""Which tasks of a batch touch the same file."""

from collections.abc import Sequence
from dataclasses import dataclass

from loopdeck.core.loop.coverage import Overlap, overlaps, spellings

_MOST_REPEATS = 10_000  # of a directory's or glob's tasks, over the conflicts beneath it


@dataclass(frozen=True)
class Conflict:
    """Tasks that must not run at once."""

    tasks: tuple[str, ...]
    files: tuple[str, ...]


def find_conflicts(touches: Sequence[tuple[str, Sequence[str]]]) -> list[Conflict]:
    """The conflicts among `(task id, paths)` pairs, in the order of the tasks.

    A conflict is a group, so five thousand tasks on one file make one, not millions of pairs.
    """
    if len(touches) < 2:
        return []
    owners: dict[str, set[int]] = {}
    directories = set()
    for position, (_, entries) in enumerate(touches):
        for entry in entries:
            for path, is_directory in spellings(entry):
                owners.setdefault(path, set()).add(position)
                if is_directory:
                    directories.add(path)

    covered: dict[str, list[Overlap]] = {}
    for overlap in overlaps(owners, directories):
        covered.setdefault(overlap.wide, []).append(overlap)

    rivals = {path: set(positions) for path, positions in owners.items()}
    partial = []  # two globs that reach into one directory need not meet there
    for wide, beneath in covered.items():
        # Thousands of tasks on a directory, times thousands of files in it, become one group.
        if (len(owners[wide]) - 1) * len(beneath) > _MOST_REPEATS:
            rivals[wide].update(*(owners[overlap.narrow] for overlap in beneath))
            continue
        for _, narrow, whole in beneath:
            if whole:
                rivals[narrow] |= owners[wide]
            else:
                partial.append((narrow, owners[narrow] | owners[wide]))

    files: dict[tuple[int, ...], dict[str, None]] = {}
    for path, positions in (*rivals.items(), *partial):
        if len(positions) > 1:
            files.setdefault(tuple(sorted(positions)), {})[path] = None
    return [
        Conflict(tuple(touches[position][0] for position in group), tuple(files[group]))
        for group in sorted(files)
    ]
