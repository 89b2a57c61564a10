"""Which tasks of a batch touch the same file."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, product

from loopdeck.core.loop.coverage import covers, reaches, spellings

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

    files: dict[tuple[int, ...], dict[str, None]] = {}
    for path, positions in _rivalries(owners, directories):
        if len(positions) > 1:
            files.setdefault(tuple(sorted(positions)), {})[path] = None
    return [
        Conflict(tuple(touches[position][0] for position in group), tuple(files[group]))
        for group in sorted(files)
    ]


def _rivalries(
    owners: dict[str, set[int]], directories: Collection[str]
) -> Iterator[tuple[str, set[int]]]:
    """Paths, each with the positions of tasks that meet there."""
    beneath: dict[str, dict[str, bool]] = {}  # whether all of the narrower path is covered
    for wide, narrow in covers(owners):
        beneath.setdefault(wide, {})[narrow] = True

    partial: list[tuple[str, set[int]]] = []  # two globs in one directory need not meet there
    for globs, reached in reaches(owners, directories):
        # Hundreds of globs that each reach into hundreds of directories become one group.
        if (len(globs) - 1) * len(reached) > _MOST_REPEATS:
            crowd = {position for path in (*globs, *reached) for position in owners[path]}
            partial.append((reached[0], crowd))
            continue
        for glob, directory in product(globs, reached):
            if glob != directory:
                beneath.setdefault(glob, {}).setdefault(directory, False)

    rivals = {path: set(positions) for path, positions in owners.items()}
    for wide, paths in beneath.items():
        # So do thousands of tasks on a directory, times thousands of files in it.
        if (len(owners[wide]) - 1) * len(paths) > _MOST_REPEATS:
            rivals[wide].update(*(owners[narrow] for narrow in paths))
            continue
        for narrow, whole in paths.items():
            if whole:
                rivals[narrow] |= owners[wide]
            else:
                partial.append((narrow, owners[narrow] | owners[wide]))
    return chain(rivals.items(), partial)
