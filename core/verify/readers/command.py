"""What a check's command says: its links, and the files and folders that it names."""

import os
from itertools import islice, pairwise
from pathlib import Path

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.tokens import simple_commands

_MOVES = ("cd", "-C", "--directory")
_MOST_ENTERED = 50  # each word is tried in each of them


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
    folders = [root, *entered(command, root)]
    paths = (os.path.normpath(folder / name) for folder in folders for name in names if name)
    return [Path(path) for path in dict.fromkeys(paths) if os.path.exists(path)]


def entered(command: str, root: Path) -> list[Path]:
    """The folders that `command` moves to, last first."""
    folders = [root]
    for argv in links(command):
        for word, target in pairwise(argv):
            if word in _MOVES:
                # Parentheses may have undone the move before.
                options = (folders[-1] / target, root / target)
                folders += islice(filter(os.path.isdir, options), 1)
    return list(dict.fromkeys(folders[:0:-1]))[:_MOST_ENTERED]
