"""Source code with its comments and strings blanked, so that plain patterns can search the rest.

Every pattern that reads source is possessive or bounded, to stay linear on any input.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from loopdeck.core.verify.guards.records import LONGEST_NAME, MOST_MARKS, Mark


class Unreadable(Exception):
    """The text is not valid code, as in the middle of an edit."""


Span = tuple[int, int, bool]  # start, end, and whether it is a literal rather than a comment
Lexer = Callable[[str], Iterable[Span]]

C_COMMENT = r"//[^\n]*+|/\*(?s:.*?)\*/"
STRING = r'"(?:[^"\\\n]++|\\(?s:.))*+"'
SINGLE_QUOTED = STRING.replace('"', "'")

_BRACKET = re.compile(r"[][(){}]")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_DEEPEST = 200
_PREFIX = re.compile(r"""[\w@$#]{0,9}(?=["'`])""")
_SPACE = re.compile(r"\s*+")
_BRANCH = re.compile(r"\b(?:if|else|switch|case|catch|except|select|when)\b|&&|\|\|")


def lexer(starts: str, *, comment: str, literal: str, unclosed: str) -> Lexer:
    """`starts` has the characters that any of the three may begin with, for speed."""
    pattern = f"(?=[{starts}])(?:(?P<comment>{comment})|(?P<literal>{literal})|{unclosed})"

    def spans(text: str) -> Iterator[Span]:
        for match in re.finditer(pattern, text):
            if not match.lastgroup:
                raise Unreadable
            yield match.start(), match.end(), match.lastgroup == "literal"

    return spans


class Source:
    """In `code`, which keeps the offsets of `text`, a literal is a quote followed by spaces."""

    def __init__(self, text: str, lex: Lexer) -> None:
        self.text = text
        self._starts: list[int] = []
        self._ends: list[int] = []
        parts, at = [], 0
        for start, end, is_literal in lex(text):
            parts += [text[at:start], ('"' if is_literal else "").ljust(end - start)]
            at = end
            if is_literal:
                self._starts.append(start)
                self._ends.append(end)
        self.code = "".join([*parts, text[at:]])

    def literals(self, start: int, end: int) -> list[str]:
        """The contents of the literals in a range, the same however they are quoted."""
        first, last = bisect_left(self._starts, start), bisect_left(self._starts, end)
        contents = []
        for begin, finish in zip(self._starts[first:last], self._ends[first:last], strict=True):
            prefix = _PREFIX.match(self.text, begin)
            quoted = self.text[prefix.end() if prefix else begin : finish]
            contents.append(quoted.replace("\\", "").strip("\"'`"))
        return contents

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def line(self, at: int) -> int:
        return bisect_left(self.line_starts, at + 1)

    def skip_space(self, at: int) -> int:
        space = _SPACE.match(self.code, at)
        return space.end() if space else at

    def skips(self, call: re.Pattern[str], start: int, end: int) -> list[Mark]:
        """A mark for each call that skips. A match with a named group is always conditional."""
        if not (calls := list(call.finditer(self.code, start, end))):
            return []
        branch = _BRANCH.search(self.code, start, end)
        certain = branch.start() if branch else end
        return [
            Mark.SKIP if match.start() < certain and not match.lastgroup else Mark.SKIP_IF
            for match in calls
        ]


class Bracketed(Source):
    """Source whose brackets pair up. `after` maps each opening one to the offset past its pair."""

    def __init__(self, text: str, lex: Lexer) -> None:
        super().__init__(text, lex)
        self.after: dict[int, int] = {}
        opened: list[int] = []
        for match in _BRACKET.finditer(self.code):
            if match[0] in _CLOSERS and len(opened) < _DEEPEST:
                opened.append(match.start())
            elif opened and _CLOSERS[self.code[opened[-1]]] == match[0]:
                self.after[opened.pop()] = match.end()
            else:
                raise Unreadable
        if opened:
            raise Unreadable

    def items(self, opening: int) -> list[tuple[int, int]]:
        """The ranges that commas separate inside a pair of brackets."""
        items, start, end = [], opening + 1, self.after[opening] - 1
        while (start := self.skip_space(start)) < end:
            comma = self.find(",", start, end)
            items.append((start, comma))
            start = comma + 1
        return items

    def find(self, characters: str, start: int, end: int) -> int:
        """The first of `characters` that no bracket after `start` encloses, or else `end`."""
        pattern = re.compile(f"[{characters}([{{]")
        while match := pattern.search(self.code, start, end):
            if match[0] in characters:
                return match.start()
            start = self.after[match.start()]
        return end


class Scopes:
    """The classes, modules or `describe`s around a point that moves forward through a file."""

    def __init__(self, marks: Iterable[Mark] = ()) -> None:
        self._open: list[tuple[float, str, list[Mark]]] = [(float("inf"), "", list(marks))]

    def at(self, offset: int) -> tuple[str, list[Mark]]:
        while self._open[-1][0] <= offset:
            self._open.pop()
        _, name, marks = self._open[-1]
        return name, marks[:MOST_MARKS]

    def enter(self, start: int, end: int, name: str, marks: Iterable[Mark]) -> None:
        outer, inherited = self.at(start)
        self._open.append((end, f"{outer} {name}".strip()[-LONGEST_NAME:], [*inherited, *marks]))
