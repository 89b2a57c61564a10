"""Which tasks of a batch touch the same file, by name, by directory or by glob."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

_WILDCARD = re.compile(r"[*?]|\[[^]/]+]")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)}")
_MOST_ALTERNATIVES = 64


@dataclass(frozen=True)
class Conflict:
    """Tasks that must not run at once."""

    tasks: tuple[str, ...]
    files: tuple[str, ...]


def normal_path(path: str) -> str:
    """One spelling for `./src/a.py`, `src\\a.py` and `src/a.py`."""
    return posixpath.normpath(path.strip().replace("\\", "/"))


def find_conflicts(touches: Sequence[tuple[str, Sequence[str]]]) -> list[Conflict]:
    """The conflicts among `(task id, paths)` pairs, in the order of the tasks.

    A conflict is a group, so five thousand tasks on one file make one, not millions of pairs.
    """
    if len(touches) < 2:
        return []
    owners: dict[str, set[int]] = {}
    directories = set()
    for position, (_, paths) in enumerate(touches):
        for written in filter(str.strip, paths):
            for path in _alternatives(normal_path(written)):
                owners.setdefault(path, set()).add(position)
                if written.endswith(("/", "\\")):
                    directories.add(path)

    rivals = {path: set(positions) for path, positions in owners.items()}
    for wide, narrow in _overlaps(list(owners), directories):
        rivals[narrow] |= owners[wide]

    files: dict[tuple[int, ...], list[str]] = {}
    for path, positions in rivals.items():
        if len(positions) > 1:
            files.setdefault(tuple(sorted(positions)), []).append(path)
    return [
        Conflict(tuple(touches[position][0] for position in group), tuple(paths))
        for group, paths in sorted(files.items())
    ]


def _alternatives(path: str) -> list[str]:
    """`a.{js,ts}` as `a.js` and `a.ts`."""
    found: list[str] = []
    waiting = [path]
    while waiting:
        path = waiting.pop()
        if len(found) + len(waiting) < _MOST_ALTERNATIVES and (braces := _BRACES.search(path)):
            before, after = path[: braces.start()], path[braces.end() :]
            waiting += [before + choice + after for choice in braces[1].split(",")]
        else:
            found.append(path)
    return found


def _parents(path: str) -> Iterator[str]:
    while path != ".":
        path = path.rpartition("/")[0] or "."
        yield path


def _overlaps(paths: list[str], directories: set[str]) -> Iterator[tuple[str, str]]:
    """Each `(wide, narrow)` pair in which the first entry covers the second, or a part of it."""
    known = set(paths)
    globs = []
    for path in paths:
        yield from ((parent, path) for parent in _parents(path) if parent in known)
        if _WILDCARD.search(path):
            globs.append(path)
    if not globs:
        return
    by_start, by_end = sorted(paths), sorted(path[::-1] for path in paths)
    for glob in globs:
        start, *_, end = _WILDCARD.split(glob)
        candidates: Iterable[str] = (span := _starting_with(by_start, start))
        # A glob that ends in an extension names files, so their ends can narrow the search too.
        if names_files := "." in end:
            ends = _starting_with(by_end, end[::-1])
            if len(ends) < len(span):
                inside = (directory for directory in directories if directory.startswith(start))
                candidates = {*(path[::-1] for path in ends), *inside}
        pattern = glob.split("/")
        for path in candidates:
            if path != glob and _reaches(pattern, path, names_files, path in directories):
                yield glob, path


def _starting_with(ordered: list[str], prefix: str) -> list[str]:
    return ordered[bisect_left(ordered, prefix) : bisect_left(ordered, prefix + "\U0010ffff")]


def _reaches(pattern: list[str], path: str, names_files: bool, is_directory: bool) -> bool:
    """Whether a glob matches `path`, a directory above it, or something that it could hold."""
    end = len(pattern)
    places = {0}  # how many of the pattern's segments the path may have used up so far
    for segment in path.split("/"):
        if end in places and not names_files:
            return True
        places = {place for place in places if place < end}
        for place in range(end - 1):
            if place in places and pattern[place] == "**":
                places.add(place + 1)
        places = {place for place in places if pattern[place] == "**"} | {
            place + 1 for place in places if fnmatchcase(segment, pattern[place])
        }
    return end in places or (is_directory and bool(places))
