"""Finding a file by where in the log it is named, as two folders may each hold an `index.ts`."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from pathlib import Path

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.readers.lookup import Lookup
from loopdeck.core.verify.readers.places import own_file, relative
from loopdeck.core.verify.report import Output
from loopdeck.core.verify.stacks.folder import Folder

_MOVE = re.compile(
    r"^(?:g?make(?:\[\d+\])?|ninja): (?P<verb>Entering|Leaving) directory [`'](?P<made>.+)'$"
    r"|^> (?P<package>@?[^@\s]+)@\S* \S+(?: (?P<home>/.*))?$",  # only pnpm adds the directory
    re.MULTILINE,
)
_MOST_OPEN = 16


class Directories:
    def __init__(self, output: Output) -> None:
        self.root = output.root
        self._offsets = [0]
        # Likeliest first. There are several, as `make -j` is in many directories at once.
        self._open: list[tuple[str, ...]] = [()]
        self._anywhere = Lookup(output)
        for move in _MOVE.finditer(output.text):
            now = self._open[-1]
            if move["verb"] == "Entering":
                now = (move["made"], *now)
            elif move["verb"] == "Leaving":
                now = tuple(folder for folder in now if folder != move["made"])
            elif home := move["home"] or self._packages.get(move["package"]):
                now = (home, *now)
            self._offsets.append(move.start())
            self._open.append(now[:_MOST_OPEN])

    def inside(self, folder: str) -> "Directories":
        """For a tool that has said where it is."""
        moved = copy(self)
        moved._offsets, moved._open = [0], [(folder,)]
        return moved

    def resolve(self, path: str, offset: int) -> str:
        """A path printed at this offset in the log, from the project's root."""
        for folder in self._open[bisect_right(self._offsets, offset) - 1]:
            if os.path.exists(full := os.path.join(self.root, folder, path)):
                return relative(full, self.root)
        return self._anywhere.path(path)

    def first_own(self, frames: Iterable[tuple[str, str]], offset: int) -> tuple[str, int | None]:
        """The first `(path, line)` that is in the project's own files, or `("", None)`."""
        for path, line in frames:
            if own := own_file(self.resolve(path, offset), self.root):
                return own, int(line)
        return "", None

    def blamed(self, places: Sequence[tuple[str, str]], offset: int) -> tuple[str, int | None]:
        """The first of a diagnostic's places that is the project's own, or else its first."""
        path, line = self.first_own(places, offset)
        return (path, line) if path else (self.resolve(places[0][0], offset), int(places[0][1]))

    @cached_property
    def _packages(self) -> dict[object, str]:
        """The folders of an npm workspace, by their packages' names."""
        folders: dict[object, str] = {}
        # A manifest may hold a bad glob, or values of any type.
        with suppress(BadInput, ValueError, NotImplementedError, TypeError):
            patterns = Folder(self.root).json("package.json").get("workspaces") or []
            if isinstance(patterns, dict):
                patterns = patterns.get("packages", [])
            for pattern in (".", *patterns):
                for manifest in self.root.glob(str(Path(pattern, "package.json"))):
                    name = Folder(manifest.parent).json(manifest.name).get("name")
                    folders.setdefault(name, str(manifest.parent))
        return folders
