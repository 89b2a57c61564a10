"""A project's files for one look at its gates: each is parsed once, and only those inside it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.stacks.folder import Document, Folder

_T = TypeVar("_T")
_LARGEST_SCRIPT = 100_000  # bytes; anything larger was generated


class ParsedFolder(Folder):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._parsed: dict[object, Any] = {}

    def _once(self, key: object, parse: Callable[[], _T]) -> _T:
        if key not in self._parsed:
            self._parsed[key] = parse()
        return cast(_T, self._parsed[key])

    def toml(self, name: str) -> Document:
        return self._once(name, lambda: Folder.toml(self, name))

    def json(self, name: str) -> Document:
        return self._once(name, lambda: Folder.json(self, name))

    def ini(self, name: str) -> Document:
        return self._once(name, lambda: Folder.ini(self, name) if self.first(name) else {})

    def parsed(self, names: Sequence[str], parse: Callable[[str], _T]) -> _T:
        """The first of `names` that exists, or else an empty text, through `parse`."""
        name = self.first(*names)
        return self._once((name, parse), lambda: parse(self.text(name) if name else ""))


class Files:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._folders: dict[str, ParsedFolder] = {}

    def at(self, folder: str) -> ParsedFolder:
        """Raises `BadInput` for a folder outside the project."""
        if not is_inside(folder):
            raise BadInput(f"{folder} is outside the project.")
        if folder not in self._folders:
            self._folders[folder] = ParsedFolder(self._root / folder)
        return self._folders[folder]

    def script(self, path: str) -> str | None:
        """The text of a small file, unless it is missing or belongs to an installed tool."""
        if not is_inside(path) or {".venv", "venv", "node_modules"} & set(path.split("/")):
            return None
        file = self._root / path
        try:
            is_small = file.is_file() and file.stat().st_size <= _LARGEST_SCRIPT
            return file.read_text("utf-8-sig", errors="replace") if is_small else None
        except OSError:
            return None


def is_inside(path: str) -> bool:
    return path.split("/")[0] not in ("", "..")
