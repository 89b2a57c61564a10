"""Finding the file that a tool means, when the tool may have run in a folder below the root."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

from loopdeck.core.verify.readers.command import entered, named_paths
from loopdeck.core.verify.readers.places import own_file, relative
from loopdeck.core.verify.report import Output

# The make that macOS ships opens its quotation with a backtick.
_ANNOUNCED = re.compile(r"\n(?:g?make\S{0,5} Entering directory [`']|rootdir: )([^\n',]{1,500})")
_MOST_ANNOUNCED = 50


class Lookup:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._found: dict[str, str] = {}

    def own(self, path: str) -> str:
        """`path` from the root if it is one of the project's own files, else ``."""
        if path not in self._found:
            files = (own_file(os.path.join(top, path), self._output.root) for top in self._folders)
            self._found[path] = next(filter(None, files), "")
        return self._found[path]

    def path(self, path: str) -> str:
        """`path` for a finding, whether it is found or not."""
        return self.own(path) or relative(path, self._output.root)

    def first(self, frames: Iterable[tuple[str, str]]) -> tuple[str, int | None]:
        """The first `(path, line)` that is in the project's own files, or `("", None)`."""
        return next(((own, int(n)) for path, n in frames if (own := self.own(path))), ("", None))

    @cached_property
    def _folders(self) -> list[Path]:
        command, root = self._output.command, self._output.root
        announced = islice(_ANNOUNCED.finditer("\n" + self._output.text), _MOST_ANNOUNCED)
        # pytest counts from the folder of its settings, which is above the paths that it is given.
        around = (top for path in named_paths(command, root) for top in (path, *path.parents))
        folders = [
            *(Path(found[1]) for found in announced),
            *entered(command, root),
            root,
            *(top for top in around if top.is_relative_to(root)),
        ]
        return list(filter(os.path.isdir, dict.fromkeys(folders)))
