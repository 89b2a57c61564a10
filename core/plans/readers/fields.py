"""The fields of a JSON record, which a language model may have written in any shape."""

import math
import re
from collections.abc import Iterator
from typing import Any

from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.plans.items import Item, Source, paragraphs, require_room
from loopdeck.core.text import shorten

Fields = dict[str, Any]

_DROPPED = {"cancelled", "canceled", "tombstone", "deleted", "wontfix", "wontdo", "obsolete"}
_PUT_OFF = {"deferred", "skipped", "onhold"}
_STATUSES = {
    **dict.fromkeys(("", "open", "blocked", "ready", "backlog", "notstarted"), TaskStatus.PENDING),
    **dict.fromkeys(("review", "inreview", "hooked"), TaskStatus.RUNNING),
    **dict.fromkeys(("closed", "resolved", "passed"), TaskStatus.DONE),
}
_TEXT_KEYS = ("text", "description", "criterion", "title")
_NUMBER = re.compile(r"p?-?\d{1,9}(\.\d+)?")
_PRIORITIES = {"critical": 0, "high": 1, "medium": 2, "low": 3}


def scalar(value: object) -> str:
    """Numbers were parsed as text, so that 7.1 and 7.10 stay apart."""
    return value.encode(errors="replace").decode().strip() if isinstance(value, str) else ""


def text(fields: Fields, *keys: str) -> str:
    """The first of these fields that has any. A list becomes a line for each entry."""
    for key in keys:
        if not (value := fields.get(key)):
            continue
        if found := "\n".join(filter(None, map(_line, _as_list(value)))):
            return found
    return ""


def _line(entry: object) -> str:
    return scalar(_first(entry, *_TEXT_KEYS) if isinstance(entry, dict) else entry)


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _first(fields: Fields, *keys: str) -> object:
    return next(filter(None, map(fields.get, keys)), None)


def texts(fields: Fields, *keys: str) -> str:
    return paragraphs(*dict.fromkeys(text(fields, key) for key in keys))


def ids(fields: Fields, *keys: str) -> list[str]:
    """A list of ids, or one string of them with commas."""
    listed = _as_list(_first(fields, *keys))
    joined = ",".join([scalar(e.get("id") if isinstance(e, dict) else e) for e in listed])
    return [id for id in map(str.strip, joined.split(",")) if id.lower() not in ("", "none")]


def priority(source: Source, item: Item, fields: Fields, default: float = math.inf) -> float:
    """Lowest first."""
    word = scalar(fields.get("priority")).lower()
    if _NUMBER.fullmatch(word):
        return float(word.removeprefix("p"))
    if word and word not in _PRIORITIES:
        source.warn(item.place, f"the priority '{shorten(word, 40)}' of {item.name} is ignored")
    return _PRIORITIES.get(word, default)


def set_status(source: Source, item: Item, word: str) -> None:
    letters = "".join(filter(str.isalnum, word.lower()))
    if letters in _DROPPED:
        item.dropped = word.lower()
    elif letters in _PUT_OFF:
        item.put_off = word.lower()
    else:
        try:
            item.status = _STATUSES.get(letters) or TaskStatus(letters)
        except ValueError:
            unknown = f"the unknown status '{shorten(word, 40)}'"
            source.warn(item.place, f"{item.name} has {unknown}; imported as pending")


def entries(source: Source, path: str, value: object) -> Iterator[tuple[str, Fields]]:
    """The records of a list, with their places. A bare string is a title."""
    if not isinstance(value, list):
        if value:
            source.warn(path, "left out: it is not a list")
        return
    require_room(len(value))
    for index, entry in enumerate(value):
        if isinstance(entry, dict):
            yield f"{path}[{index}]", entry
        elif scalar(entry):
            yield f"{path}[{index}]", {"title": entry}
        else:
            source.warn(f"{path}[{index}]", "left out: it is not a task")
