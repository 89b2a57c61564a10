"""A project's top folder, as detection sees it: listed once, and only ever read."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any

from loopdeck.core.errors import BadInput
from loopdeck.core.syntax import plain_cause
from loopdeck.core.text import printable, shorten

Document = dict[str, Any]

# A string or a comment that is left open is kept to the end, to be read once and then refused.
_STRING = r'"(?:\\.|[^"\\])*+"?'
_COMMENT = re.compile(rf"({_STRING}|/\*(?!.*?\*/).*)|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")
_LONG_GAP = re.compile(r"(?<=\S)[^\S\n]{100,}")  # configparser takes quadratic time over one


def read_document(path: Path, parse: Callable[[str], object]) -> Document:
    """A file of settings, empty if absent. Raises `BadInput`, naming it, if it is malformed."""
    try:
        document = parse(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except OSError as error:
        problem = f"{error.strerror}."
    except UnicodeDecodeError:
        problem = "it is not UTF-8. Save it as UTF-8."
    except (ValueError, RecursionError) as error:
        problem = f"{shorten(printable(str(error)), 160)}. Fix its syntax."
    else:
        if isinstance(document, dict):
            return document
        problem = "it must hold an object, in braces."
    raise BadInput(f"Cannot read {path.name}: {problem}")


def parse_toml(text: str) -> Document:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        last_line = text.rstrip().count("\n") + 1
        message = str(error).replace("(at end of document)", f"(at line {last_line})")
        if place := re.search(r"\(at line (\d+), column (\d+)\)$", message):
            cause = plain_cause(text, int(place[1]), int(place[2]))
            message = f"{cause} {place[0]}" if cause else message
        raise ValueError(message) from None


def _parse_jsonc(text: str) -> object:
    # A comment leaves its newlines behind, so that an error names the right line.
    text = _COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    return json.loads(_TRAILING_COMMA.sub(r"\1", text).rstrip() or "{}")


def _parse_ini(text: str) -> Document:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(_LONG_GAP.sub(" ", text))
    except configparser.Error as error:
        raise ValueError(" ".join(str(error).replace("'<string>'", "").split())) from None
    except AttributeError:  # how configparser says this before Python 3.13
        raise ValueError("an indented line continues a key that has no value") from None
    return {section: dict(parser[section]) for section in parser.sections()}


def table(document: Document, *keys: str) -> Document:
    """The table at a path of keys. Empty if it is missing or is something else."""
    for key in keys:
        value = document.get(key)
        document = value if isinstance(value, dict) else {}
    return document


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        # Names from a listing keep their case, also where the file system ignores it.
        try:
            self._names = frozenset(os.listdir(path))
        except OSError:
            self._names = frozenset()

    def matching(self, *patterns: str) -> list[str]:
        """The names here that match, in the order of the patterns. Only `*` is special."""
        found: list[str] = []
        for pattern in patterns:
            if "*" in pattern:
                found += sorted(name for name in self._names if fnmatchcase(name, pattern))
            elif pattern in self._names:
                found.append(pattern)
        return found

    def first(self, *patterns: str) -> str | None:
        return next(iter(self.matching(*patterns)), None)

    def below(self, name: str) -> "Folder":
        return Folder(self.path / name)

    @cached_property
    def lineage(self) -> list["Folder"]:
        """This folder and those above it in its repository, where a workspace keeps its tools."""
        upward = [self.path, *self.path.parents]
        top = next((n for n, path in enumerate(upward) if os.path.exists(path / ".git")), 0)
        return [self, *map(Folder, upward[1 : top + 1])]

    def text(self, name: str) -> str:
        try:
            return (self.path / name).read_text("utf-8-sig", errors="replace")
        except OSError as error:
            raise BadInput(f"Cannot read {name}: {error.strerror}.") from None

    def toml(self, name: str) -> Document:
        return read_document(self.path / name, parse_toml)

    def json(self, name: str) -> Document:
        return read_document(self.path / name, json.loads)

    def jsonc(self, name: str) -> Document:
        """JSON with comments and trailing commas."""
        return read_document(self.path / name, _parse_jsonc)

    def ini(self, name: str) -> Document:
        return read_document(self.path / name, _parse_ini)
