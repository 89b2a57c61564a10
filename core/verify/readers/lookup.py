"""Finding the file that a tool means, when the tool may have run in a folder below the root."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.readers.places import own_file, relative
from loopdeck.core.verify.report import Output
from loopdeck.core.verify.tokens import simple_commands

_MOVES = ("cd", "-C", "--directory")
_ANNOUNCED = re.compile(r"\n(?:make\S{0,5} Entering directory '|rootdir: )([^\n',]{1,500})")
_MOST_ANNOUNCED = 50


def links(command: str) -> list[list[str]]:
    """The argv of each link of `command`. None at all if the shell would refuse it."""
    try:
        return simple_commands(command)
    except BadInput:
        return []


def steps(command: str) -> list[list[str]]:
    """The links that do more than change the folder."""
    return [argv for argv in links(command) if argv[0] != "cd"]


def named_paths(command: str, root: Path) -> list[Path]:
    """The files and folders that `command` names, also as `--option=PATH` or `PATH::test`."""
    words = (word for argv in links(command) for word in argv)
    names = [word.partition("::")[0].rpartition("=")[2] for word in words]
    folders = [root, *_entered(command, root)]
    paths = (os.path.normpath(folder / name) for folder in folders for name in names if name)
    return [Path(path) for path in dict.fromkeys(paths) if os.path.exists(path)]


def _entered(command: str, root: Path) -> list[Path]:
    """The folders that `command` moves to, last first."""
    folders = [root]
    for argv in links(command):
        for word, target in pairwise(argv):
            if word in _MOVES:
                # Parentheses may have undone the move before.
                options = (folders[-1] / target, root / target)
                folders += islice(filter(os.path.isdir, options), 1)
    return folders[:0:-1]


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
            *_entered(command, root),
            root,
            *(top for top in around if top.is_relative_to(root)),
        ]
        return list(filter(os.path.isdir, dict.fromkeys(folders)))
