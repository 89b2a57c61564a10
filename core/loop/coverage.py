"""Which paths of a plan cover which: the same file, a directory above it, or a glob."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

_WILDCARD = re.compile(r"[*?]|\[[^][/]+]")
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)}")
_MOST_ALTERNATIVES = 64
_FEW = 16  # paths or globs: fewer are not worth an index


class Reach(NamedTuple):
    """Each of the globs may match something inside each of the directories."""

    globs: list[str]
    directories: list[str]


def spellings(written: str) -> Iterator[tuple[str, bool]]:
    """The paths that an entry stands for, each in one spelling, and whether it is a directory."""
    if written := written.strip().replace("\\", "/"):
        for path in _alternatives(written) if "{" in written else [written]:
            yield posixpath.normpath(path), path.endswith(("/", "/**"))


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


def covers(paths: Collection[str]) -> Iterator[tuple[str, str]]:
    """Each directory or glob, paired with each path that it holds the whole of."""
    for path in paths:
        yield from ((parent, path) for parent in _parents(path) if parent in paths)
    if not (globs := list(filter(_WILDCARD.search, paths))):
        return
    index = _Index(paths, thorough=len(globs) > _FEW)
    for glob in globs:
        literals, pattern = _WILDCARD.split(glob), glob.split("/")
        names_files = "." in literals[-1]  # `*.py` is not taken to match a directory
        for path in index.candidates(literals):
            if path != glob and _matches(pattern, path, names_files):
                yield glob, path


def reaches(paths: Collection[str], directories: Collection[str]) -> Iterator[Reach]:
    """Globs that begin alike reach into the same directories, so those are looked for once."""
    globs = list(filter(_WILDCARD.search, paths)) if directories else []
    levels: dict[int, list[str]] = {}
    for directory in directories if globs else ():
        levels.setdefault(directory.count("/") + 1, []).append(directory)
    for depth, level in sorted(levels.items()):
        alike: dict[tuple[str, ...], list[str]] = {}
        for glob in globs:
            if (head := _head(glob, depth)) is not None:
                alike.setdefault(head, []).append(glob)
        index = _Index(level, thorough=len(alike) > _FEW)
        for head, sharing in alike.items():
            candidates = index.candidates(_WILDCARD.split("/".join(head)))
            if reached := [path for path in candidates if all(map(_fits, path.split("/"), head))]:
                yield Reach(sharing, reached)


def _head(glob: str, depth: int) -> tuple[str, ...] | None:
    """The segments with which a directory of that depth must begin, for the glob to go on in it."""
    pattern = glob.split("/")
    if "**" in (head := tuple(pattern[:depth])):
        return head[: head.index("**")]
    # With no wildcard in it, the head is a directory that covers the glob.
    return head if len(pattern) > depth and any(map(_WILDCARD.search, head)) else None


def _parents(path: str) -> Iterator[str]:
    while path != ".":
        path = path.rpartition("/")[0] or "."
        yield path


class _Index:
    """Spares trying every glob on every path."""

    def __init__(self, paths: Collection[str], *, thorough: bool) -> None:
        self._ordered, self._thorough = sorted(paths), thorough

    def candidates(self, literals: Sequence[str]) -> list[str]:
        """The paths that hold all the literal parts of a glob."""
        span = _starting_with(self._ordered, literals[0])
        holders = []
        if self._thorough and span.stop - span.start > _FEW:
            holders = [self._by_trigram.get(t, []) for part in literals for t in _trigrams(part)]
        found = min(holders, key=len) if holders else self._ordered[span]
        for part in sorted(filter(None, literals), key=len, reverse=True):
            found = [path for path in found if part in f"/{path}/"]
        return found

    @cached_property
    def _by_trigram(self) -> dict[str, list[str]]:
        holders: dict[str, list[str]] = {}
        for path in self._ordered:
            for trigram in _trigrams(f"/{path}/"):
                holders.setdefault(trigram, []).append(path)
        return holders


def _trigrams(text: str) -> set[str]:
    return {text[start : start + 3] for start in range(len(text) - 2)}


def _starting_with(ordered: list[str], prefix: str) -> slice:
    return slice(bisect_left(ordered, prefix), bisect_left(ordered, prefix + "\U0010ffff"))


def _matches(pattern: list[str], path: str, names_files: bool) -> bool:
    """Whether a glob matches `path` or a directory above it."""
    end = len(pattern)
    places = {0}  # how many of the pattern's segments the path may have used up so far
    for segment in path.split("/"):
        if end in places and not names_files:
            return True
        places.discard(end)
        for place in range(end - 1):
            if place in places and pattern[place] == "**":
                places.add(place + 1)
        places = {place for place in places if pattern[place] == "**"} | {
            place + 1 for place in places if _fits(segment, pattern[place])
        }
    return end in places


def _fits(segment: str, pattern: str) -> bool:
    # Web frameworks have directories that are really called `[id]`.
    return segment == pattern or (bool(_WILDCARD.search(pattern)) and fnmatchcase(segment, pattern))
