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


class Overlap(NamedTuple):
    wide: str
    narrow: str
    whole: bool  # false for a glob that reaches into a directory, but does not match all of it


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


def overlaps(paths: Collection[str], directories: Collection[str]) -> Iterator[Overlap]:
    for path in paths:
        yield from (Overlap(parent, path, True) for parent in _parents(path) if parent in paths)
    if not (globs := list(filter(_WILDCARD.search, paths))):
        return
    index, ordered_directories = _Index(paths), sorted(directories)
    for glob in globs:
        literals = _WILDCARD.split(glob)
        pattern = glob.split("/")
        names_files = "." in literals[-1]  # `*.py` is not taken to match a directory
        candidates = index.candidates(literals, thorough=len(globs) > _FEW)
        inside = ordered_directories[_starting_with(ordered_directories, literals[0])]
        for path in dict.fromkeys([*candidates, *inside]):
            if path != glob:
                matched, may_go_on = _follow(pattern, path, names_files)
                if matched or (may_go_on and path in directories):
                    yield Overlap(glob, path, matched)


def _parents(path: str) -> Iterator[str]:
    while path != ".":
        path = path.rpartition("/")[0] or "."
        yield path


class _Index:
    """Spares trying every glob on every path."""

    def __init__(self, paths: Collection[str]) -> None:
        self._ordered = sorted(paths)

    def candidates(self, literals: Sequence[str], *, thorough: bool) -> list[str]:
        """The paths that hold all the literal parts of a glob."""
        span = _starting_with(self._ordered, literals[0])
        holders = []
        if thorough and span.stop - span.start > _FEW:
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


def _follow(pattern: list[str], path: str, names_files: bool) -> tuple[bool, bool]:
    """Whether a glob matches `path` or a directory above it, and whether it may match below."""
    end = len(pattern)
    places = {0}  # how many of the pattern's segments the path may have used up so far
    for segment in path.split("/"):
        if end in places and not names_files:
            return True, True
        places.discard(end)
        for place in range(end - 1):
            if place in places and pattern[place] == "**":
                places.add(place + 1)
        places = {place for place in places if pattern[place] == "**"} | {
            place + 1 for place in places if _fits(segment, pattern[place])
        }
    return end in places, bool(places)


def _fits(segment: str, pattern: str) -> bool:
    # Web frameworks have directories that are really called `[id]`.
    return segment == pattern or (bool(_WILDCARD.search(pattern)) and fnmatchcase(segment, pattern))
