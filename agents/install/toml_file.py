"""Codex's config.toml, with as much of `JsonFile`'s interface as the server's entry needs."""

import re
import tomllib
from typing import Any

import tomlkit

from loopdeck.core.errors import BadInput

_BOM = "\ufeff"


class TomlFile:
    """Holds tables two levels down, such as `[mcp_servers.loopdeck]`, and their values."""

    def __init__(self, name: str, text: str | None, blanks: dict[str, str]) -> None:
        self.name, self._given, self._blanks = name, text, blanks
        self._newline = "\r\n" if "\r\n" in (text or "") else "\n"
        self._text = self._first = (text or "").removeprefix(_BOM)
        try:
            tomllib.loads(self._text)
        except tomllib.TOMLDecodeError as error:
            raise BadInput(f"{name} is not valid TOML: {error}.") from None

    @property
    def text(self) -> str | None:
        """None if there is to be no such file."""
        if self._text == self._first:
            return self._given
        if not self._text.strip():
            return self._blanks.get("")
        return _BOM * (self._given or "").startswith(_BOM) + self._text

    def get(self, place: tuple[str, str]) -> Any:
        group = tomllib.loads(self._text).get(place[0], {})
        if not isinstance(group, dict):
            raise BadInput(f"{self.name}: {place[0]} should be a table.")
        return group.get(place[1])

    def set(self, place: tuple[str, ...], value: Any) -> None:
        group, name, *key = place
        document: Any = tomlkit.parse(self._text)
        if key:
            if self.get((group, name)).get(key[0]) == value:
                return
            document[group][name][key[0]] = value
        elif isinstance(document.get(group), tomlkit.items.InlineTable):
            document[group][name] = value
        else:
            self._append(tomlkit.dumps({group: {name: value}}))
            return
        self._text = document.as_string()

    def _append(self, table: str) -> None:
        """At the end: beside its siblings, it could part a comment from what that describes."""
        if self._given is not None and not self._text.strip():
            self._blanks[""] = self._given
        if self._text:
            table = f"\n{table}" if self._text.endswith("\n") else f"\n\n{table.rstrip()}"
        self._text += table.replace("\n", self._newline)

    def remove(self, place: tuple[str, str]) -> None:
        group, name = place
        document: Any = tomlkit.parse(self._text)
        header = re.compile(rf"(?:^\r?\n)?^\[{group}\.{name}\][ \t]*(?:\r?\n|\Z)", re.MULTILINE)
        if header.search(self._text):
            # Deleting the table would take along the comments that stand above the next one.
            for key in list(document[group][name]):
                del document[group][name][key]
            text = header.sub("", document.as_string(), count=1)
        else:
            del document[group][name]
            text = document.as_string()
        self._text = text if self._text.endswith("\n") else text.removesuffix(self._newline)
