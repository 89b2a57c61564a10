"""Text for people: made safe for a terminal, and worded the same way everywhere."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")

# Controls, lone surrogates, and the characters that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")


def _stand_in(match: re.Match[str]) -> str:
    return " " if match[0] in "\t\n\r" else "\ufffd"


def printable(text: str) -> str:
    """`text` on one line, with nothing left in it that a terminal would act on."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_stand_in, text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 task`, `2,000 tasks`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: Collection[str], limit: int = 3) -> str:
    """`T1, T2, T3 and 4 more`."""
    shown = ", ".join(islice(names, limit))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def first_few(items: Sequence[Item], limit: int, line: Callable[[Item], str]) -> Iterator[str]:
    """A line for each of the first `limit`, then `and 4 more`."""
    yield from map(line, items[:limit])
    if len(items) > limit:
        yield f"and {len(items) - limit:,} more"


def duration(seconds: float) -> str:
    """How long something took: `0.4s`, `42s`, `3m 07s`."""
    if seconds < 9.95:
        return f"{max(seconds, 0):.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def age(seconds: float) -> str:
    """How long something has lasted, coarsely: `8s`, `4m`, `2h 05m`, `3d`."""
    minutes = int(seconds // 60)
    if minutes < 1:
        return f"{max(int(seconds), 0)}s"
    if minutes < 60:
        return f"{minutes}m"
    return f"{minutes // 60}h {minutes % 60:02}m" if minutes < 48 * 60 else f"{minutes // 1440}d"


def suggestion(word: str, choices: Iterable[str]) -> str:
    """` Did you mean 'x'?` for the nearest choice, or nothing if none is near."""
    from difflib import get_close_matches

    nearest = get_close_matches(word, list(choices), n=1)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""


def matches(words: Iterable[str], text: str) -> bool:
    """Whether the text has all these words, which are in lower case."""
    text = text.lower()
    return all(word in text for word in words)
