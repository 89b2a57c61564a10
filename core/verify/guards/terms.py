"""What a command or a tool's settings check, in a form that tells weaker from merely different."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from itertools import filterfalse
from posixpath import normpath

# What a `Terms` can select. Any other key is a setting that holds patterns of names.
TESTS, SOURCES, RULES = "tests", "sources", "rules"

# Naming these, where nothing was named before, only spells out where the files are.
_USUAL = {TESTS: {"tests", "test", "src", "__tests__", "spec"}, SOURCES: {"src", "lib"}}
_BY_PRODUCT = re.compile(
    r"(?:node_modules|bower_components|dist|build|out|target|coverage|htmlcov|vendor|third_party"
    r"|venv|env|_build|_darcs|CVS|buck-out|site-packages|__pycache__|__pypackages__|setup\.py"
    r"|\.[\w{][^/]*|egg|egg-info|fixtures|__fixtures__|testdata)"
)
_GLOB = re.compile(r"[*?\[{(^$\\]")


@dataclass
class Terms:
    needs: list[str] = field(default_factory=list)  # to lose one is to check less
    limits: list[str] = field(default_factory=list)  # and so is to gain one
    floors: dict[str, float] = field(default_factory=dict)  # or to lower one
    selects: dict[str, list[str]] = field(default_factory=dict)  # an absent key selects all
    excludes: dict[str, list[str]] = field(default_factory=dict)

    def fix(self, term: str) -> None:
        """For what is not understood: it may neither come nor go."""
        self.needs.append(term)
        self.limits.append(term)

    def select(self, key: str, items: Iterable[str]) -> None:
        for item in items:
            self.selects.setdefault(key, []).append(_folder(item) if key in _USUAL else item)

    def exclude(self, key: str, items: Iterable[str]) -> None:
        for item in items:
            if key not in _USUAL:
                self.excludes.setdefault(key, []).append(item)
            elif not _is_by_product(item):
                self.excludes.setdefault(key, []).append(_path(item))

    def in_order(self) -> "Terms":
        """The same terms, written one way whatever the order of a file's keys."""
        selects, excludes = (
            {key: sorted(set(items)) for key, items in lists.items()}
            for lists in (self.selects, self.excludes)
        )
        return Terms(sorted({*self.needs}), sorted({*self.limits}), self.floors, selects, excludes)

    def losses(self, new: "Terms") -> Iterator[str]:
        """Each way in which `new` checks less than this, worded to follow a plural subject."""
        yield from (f"gained {term}" for term in _not_in(new.limits, self.limits))
        for key, holes in new.excludes.items():
            for hole in _not_in(holes, self.excludes.get(key, ())):
                if self._checks(key, hole):
                    yield f"now leave out {hole}"
        yield from (f"lost {term}" for term in _not_in(self.needs, new.needs))
        for key, floor in self.floors.items():
            if new.floors.get(key, float("-inf")) < floor:
                yield f"relaxed {key}"
        for key, items in new.selects.items():
            if key in self.selects:
                gone = _not_in(self.selects[key], items)
                lost = (old for old in gone if not _any_covers(key, items, old))
                yield from (f"no longer cover {old}" for old in lost)
            elif not any(_any_covers(key, items, usual) for usual in _USUAL.get(key, ())):
                yield f"now cover only {', '.join(items)}"

    def _checks(self, key: str, item: str) -> bool:
        """Whether leaving `item` out would take away something that is checked."""
        if _any_covers(key, self.excludes.get(key, ()), item):
            return False
        if key not in self.selects or (key != RULES and (_GLOB.search(item) or "/" not in item)):
            return True  # a pattern or a bare name may match at any depth
        return any(_covers(key, one, item) or _covers(key, item, one) for one in self.selects[key])


def _not_in(items: Iterable[str], others: Iterable[str]) -> Iterator[str]:
    return filterfalse(set(others).__contains__, items)


def _path(item: str) -> str:
    path = normpath(item.removeprefix("<rootDir>").lstrip("/") or ".")
    return path.removesuffix("/*").removesuffix("/**")


def _folder(item: str) -> str:
    """The part of a pattern before any wildcard, since two patterns cannot be compared."""
    path = _path(item.replace("...", "*"))  # Go's wildcard
    wildcard = _GLOB.search(path)
    return (path[: wildcard.start()].rpartition("/")[0] or ".") if wildcard else path


def _is_by_product(item: str) -> bool:
    """Whether a pattern names what is built, installed or hidden, which nobody checks."""
    plain = re.sub(r"<rootDir>|[\\^$()]", "", item)
    if plain.strip("/") == ".*":
        return True
    parts = [part for part in plain.split("/") if part.strip("*.")]
    return bool(parts) and any(_BY_PRODUCT.fullmatch(part.removeprefix("*.")) for part in parts)


def _any_covers(key: str, wide: Iterable[str], narrow: str) -> bool:
    return any(_covers(key, one, narrow) for one in wide)


def _covers(key: str, wide: str, narrow: str) -> bool:
    if key != RULES:
        inside = narrow.startswith((f"{wide}/", f"{wide}::"))
        return wide in (".", narrow) or inside or fnmatchcase(narrow, wide)
    # E covers E501 and "E501 in a.py", but not ERA001. PL is the one family of families.
    following = narrow[len(wide) : len(wide) + 1]
    is_prefix = narrow.startswith(wide) and (following in " 0123456789" or wide == "PL")
    return wide == "ALL" or is_prefix
