"""Following each test through renames, moves and merges to what it is now."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

from loopdeck.core.verify.guards.records import TestRecord, words_of

_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_]+")
_FILLER = frozenset({"test", "tests", "should", "it", "a", "an", "the"})
_MOST_CANDIDATES = 60  # for each test, so that a rewrite of a whole suite is not quadratic

# Shares of the words that two tests have in common.
_ALIKE = 0.6
_RELATED = 0.25  # enough, if the names are alike too
_NEARLY_ALL = 0.85


@dataclass(eq=False)
class Located:
    path: str
    test: TestRecord

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.test)

    @cached_property
    def name_parts(self) -> frozenset[str]:
        return frozenset(map(str.lower, _NAME_PART.findall(self.test["name"]))) - _FILLER


# From the surest sign of being the same test to the least sure.
_IDENTITIES: tuple[Callable[[Located], Hashable], ...] = (
    lambda one: (one.path, one.test["scope"], one.test["name"], one.test["words"]),
    lambda one: (one.path, one.test["scope"], one.test["name"]),
    lambda one: (one.test["scope"], one.test["name"], one.test["words"]),
    lambda one: (one.test["name"], one.test["words"]),
    lambda one: (one.path, one.test["name"]),
    lambda one: (one.path, one.test["words"]),
    lambda one: one.test["words"],
)


def follow(old: Sequence[Located], new: Sequence[Located]) -> list[Located | None]:
    """For each of `old`, the one of `new` that it became, if any."""
    became: dict[Located, Located] = {}

    def unpaired() -> tuple[list[Located], list[Located]]:
        taken = set(became.values())
        return [one for one in old if one not in became], [one for one in new if one not in taken]

    for identity in _IDENTITIES:
        became.update(_identical(*unpaired(), identity))
    became.update(_similar(*unpaired()))
    became.update(_absorbed(unpaired()[0], new, {now: was for was, now in became.items()}))
    return [became.get(one) for one in old]


def _identical(
    old: list[Located], new: list[Located], identity: Callable[[Located], Hashable]
) -> Iterator[tuple[Located, Located]]:
    waiting = defaultdict(list)
    for now in reversed(new):
        waiting[identity(now)].append(now)
    for was in old:
        if same := waiting.get(identity(was)):
            yield was, same.pop()


def _similar(old: list[Located], new: list[Located]) -> Iterator[tuple[Located, Located]]:
    """The best pairs first. A new test stands for one old test at most."""
    index = _Index(new)
    scored = [
        (score, was, now)
        for was in old
        for now in index.near(was)
        if (score := _likeness(was, now))
    ]
    paired: set[Located] = set()
    for _, was, now in sorted(scored, key=lambda pair: -pair[0]):
        if was not in paired and now not in paired:
            paired |= {was, now}
            yield was, now


def _likeness(was: Located, now: Located) -> float:
    if now.test["trivial"] and not was.test["trivial"]:
        return 0
    body, name = _shared(was.words, now.words), _shared(was.name_parts, now.name_parts)
    same_file = was.path == now.path
    # In a very short test, the symbol that was renamed is most of the body.
    one_swap = len(was.words - now.words) == len(now.words - was.words) == 1
    if (
        # Tests of one subject share many words, so a stranger elsewhere must share nearly all.
        body >= (_ALIKE if same_file or name else _NEARLY_ALL)
        or (body >= _RELATED and name >= _ALIKE)
        or (one_swap and same_file and not now.test["trivial"])
    ):
        return 2 * body + name + same_file / 2
    return 0


def _shared(first: frozenset[str], second: frozenset[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _absorbed(
    old: list[Located], new: Sequence[Located], origins: dict[Located, Located]
) -> Iterator[tuple[Located, Located]]:
    """Tests that were folded into another, which must be new or have gained some of their words."""
    if not old:
        return
    gains = {}
    for now in new:
        origin = origins.get(now)
        stayed = origin and _IDENTITIES[1](origin) == _IDENTITIES[1](now)
        gains[now] = now.words - origin.words if origin and stayed else now.words
    index = _Index(now for now in new if gains[now] and not now.test["trivial"])
    for was in old:
        for now in index.near(was):
            if gains[now] & was.words and _holds(now, was, origins.get(now)):
                yield was, now
                break


def _holds(now: Located, was: Located, origin: Located | None) -> bool:
    held = len(was.words & now.words) / len(was.words)
    if origin and origin.words == now.words:
        # It only moved, so it took in nothing, unless copies of it became one shared test.
        return was.test["name"] == now.test["name"] and origin.test["scope"] != now.test["scope"]
    if now.test["table"]:
        # The rows may be elsewhere, and then only the name tells: test_add for test_add_zero.
        return held >= _ALIKE or bool(now.name_parts and now.name_parts <= was.name_parts)
    return held >= _NEARLY_ALL


class _Index:
    """Finds the tests that share the rarest words with a given one, or its name or file."""

    def __init__(self, tests: Iterable[Located]) -> None:
        self._holders: defaultdict[str, list[Located]] = defaultdict(list)
        for one in tests:
            for key in self._keys(one):
                self._holders[key].append(one)

    def near(self, one: Located) -> Iterable[Located]:
        groups = sorted((self._holders.get(key, []) for key in self._keys(one)), key=len)
        found = dict.fromkeys(islice(chain.from_iterable(groups), 4 * _MOST_CANDIDATES))
        return islice(found, _MOST_CANDIDATES)

    @staticmethod
    def _keys(one: Located) -> list[str]:
        return [one.test["name"], one.path, *sorted(one.words)]
