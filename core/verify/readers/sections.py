"""Cutting a log into parts."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise


def sections(heading: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each heading, with the text from its end to the next one."""
    for found, following in pairwise(chain(heading.finditer(text), [None])):
        if found:
            yield found, text[found.end() : following.start() if following else None]


def ended_by(ending: re.Pattern[str], text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each ending, with the text between the one before and it."""
    start = 0
    for found in ending.finditer(text):
        yield found, text[start : found.start()]
        start = found.end()
