"""Edits JSON as text, so that the rest of a file, comments included, stays byte for byte."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from loopdeck.core.errors import BadInput

Place = tuple[str | int, ...]  # the keys and indexes that lead to a value

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|(//[^\r\n]*|/\*[\s\S]*?\*/)')
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Span(NamedTuple):
    key: str | int
    lead: int  # where the member begins: at its key, if it has one
    start: int
    end: int


def _blank(match: re.Match[str]) -> str:
    return re.sub(r"[^\n]", " ", match[0]) if match[1] else match[0]


def _comments(text: str) -> list[str]:
    return list(filter(None, _STRING_OR_COMMENT.findall(text)))


class JsonFile:
    """`blanks` holds the empty containers that were filled, as they were, to be put back."""

    def __init__(self, name: str, text: str | None, blanks: dict[str, str], comments: bool) -> None:
        self.name, self._blanks, self._allows_comments = name, blanks, comments
        self._newline = "\r\n" if "\r\n" in (text or "") else "\n"
        self._given = text
        self._load(text if text and text.strip() else "{}" + self._newline)
        self._changed = False
        self.get((), dict)
        indented = re.search(r'^[ \t]+(?=")', self._bare, re.MULTILINE)
        self._step = indented[0] if indented else "  "

    @property
    def text(self) -> str | None:
        """None if there is to be no such file."""
        if not self._changed:
            return self._given
        blank = self._blanks.get("")
        unused = not self._value and _comments(self._text) == _comments(blank or "")
        return blank if unused else self._text

    def _load(self, text: str) -> None:
        # Comments become spaces, so that every position means the same in both texts.
        bare = _STRING_OR_COMMENT.sub(_blank, text) if self._allows_comments else text
        self._text, self._bare, self._changed = text, re.sub("^\ufeff", " ", bare), True
        try:
            self._value = json.loads(self._bare)
        except json.JSONDecodeError as error:
            place = f"{self.name}:{error.lineno}:{error.colno}"
            raise BadInput(f"{place} is not valid JSON: {error.msg.removesuffix(' at')}.") from None
        except (RecursionError, ValueError) as error:
            raise BadInput(f"{self.name} cannot be read as JSON: {error}.") from None

    def get(self, place: Place, kind: type = object) -> Any:
        """The value there, or None. One of another kind is refused."""
        value = self._value
        if place:
            key = place[-1]
            parent = self.get(place[:-1], list if isinstance(key, int) else dict)
            if parent is None or (isinstance(key, str) and key not in parent):
                return None
            value = parent[key]
        if not isinstance(value, kind):
            line = self._text.count("\n", 0, self._span(place).start) + 1
            what = ".".join(map(str, place)) or "the whole file"
            wanted = "a list" if kind is list else "an object"
            raise BadInput(f"{self.name}:{line}: {what} should be {wanted}.")
        return value

    def set(self, place: Place, value: object) -> None:
        parent = self.get(place[:-1], dict)
        if parent is None:
            self.set(place[:-1], {place[-1]: value})
        elif place[-1] not in parent:
            self._insert(place[:-1], f"{json.dumps(place[-1])}: ", value)
        elif parent[place[-1]] != value:
            span = self._span(place)
            written = json.dumps(value, ensure_ascii=False)
            self._load(self._text[: span.start] + written + self._text[span.end :])

    def append(self, place: Place, value: object) -> None:
        if self.get(place, list) is None:
            self.set(place, [value])
        else:
            self._insert(place, "", value)

    def remove(self, place: Place) -> None:
        """Take out a member, and the containers around it that were only there to hold it."""
        text, span, parent = self._text, self._span(place), self._span(place[:-1])
        head, tail = text[: span.lead], text[span.end :]
        if self._bare[span.end :].lstrip().startswith(","):
            tail = _without(tail, self._bare.index(",", span.end) - span.end)
        elif (comma := self._bare.rfind(",", parent.start, span.lead)) >= 0:
            head = _without(head, comma)
        margin = self._newline + self._margin(span.lead)
        head += "".join(comment + margin for comment in _comments(text[span.lead : span.end]))
        # The line break stays if a comment on the line before would swallow what follows.
        if tail.lstrip(" \t").startswith(("\r", "\n")) or not _ends_in_comment(head):
            head = head.rstrip()
        self._load(head + tail)
        self._prune(place[:-1])

    def _prune(self, place: Place) -> None:
        span = self._span(place)
        if not place or self._text[span.start + 1 : span.end - 1].strip():
            return
        if (blank := self._blanks.get(_name(place))) is None:
            self.remove(place)
        else:
            self._load(self._text[: span.start] + blank + self._text[span.end :])

    def _insert(self, place: Place, label: str, value: object) -> None:
        text, span = self._text, self._span(place)
        members, inside = list(self._members(span)), text[span.start + 1 : span.end - 1]
        at = span.start + 1 + len(inside.rstrip())
        head, tail = text[:at], text[at:]
        if members:
            head = f"{text[: members[-1].end]},{text[members[-1].end : at]}"
        if place and not inside.strip():
            self._blanks[_name(place)] = text[span.start : span.end]
        elif not self._value and not self._changed and self._given is not None:
            self._blanks[""] = self._given
        if "\n" not in inside and (inside.strip() or (place and "\n" not in text.strip())):
            self._load(f"{head} {label}{json.dumps(value, ensure_ascii=False)}{tail}")
            return
        outer = self._margin(span.start)
        inner = self._margin(members[-1].lead) if members else outer + self._step
        lines = (label + json.dumps(value, indent=self._step, ensure_ascii=False)).split("\n")
        closing = "" if "\n" in inside else self._newline + outer
        self._load(head + "".join(self._newline + inner + line for line in lines) + closing + tail)

    def _margin(self, position: int) -> str:
        line = self._text[self._text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _span(self, place: Place) -> _Span:
        if not place:
            start = self._skip(0)
            return _Span("", start, start, len(self._bare.rstrip()))
        # Of two members with one key the last counts, as it does for the CLIs.
        return {span.key: span for span in self._members(self._span(place[:-1]))}[place[-1]]

    def _members(self, container: _Span) -> Iterator[_Span]:
        end, index = container.start + 1, 0
        while (lead := self._skip(end)) < container.end - 1:
            key, start = index, lead
            if self._bare[container.start] == "{":
                key, end = _DECODER.raw_decode(self._bare, lead)
                start = self._skip(end)
            end, index = _DECODER.raw_decode(self._bare, start)[1], index + 1
            yield _Span(key, lead, start, end)

    def _skip(self, position: int) -> int:
        between = _BETWEEN.match(self._bare, position)
        assert between
        return between.end()


def _name(place: Place) -> str:
    return "/".join(map(str, place))


def _without(text: str, position: int) -> str:
    return text[:position] + text[position + 1 :]


def _ends_in_comment(text: str) -> bool:
    return any(c.startswith("//") for c in _comments(text.rstrip().rpartition("\n")[2]))
