"""Cutting a log into parts, and telling tests of one name apart."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise


def sections(heading: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each heading, with the text from its end to the next one."""
    for found, following in pairwise(chain(heading.finditer(text), [None])):
        if found:
            yield found, text[found.end() : following.start() if following else None]


class Namesakes:
    """Numbers the second and later tests with one id, so that a pass cannot stand for another."""

    def __init__(self) -> None:
        self._seen: Counter[str] = Counter()

    def unique(self, test: str) -> str:
        self._seen[test] += 1
        return test if self._seen[test] == 1 else f"{test} #{self._seen[test]}"
