"""Turning the paths that tools print into places in the project."""

import os
from pathlib import Path

_NOT_OURS = frozenset({"site-packages", "dist-packages", "node_modules", ".venv", ".tox", ".nox"})


def relative(path: str, root: Path) -> str:
    """`path` from the project's root if it is inside, else absolute. It need not exist."""
    if not path:
        return ""
    full = os.path.normpath(os.path.join(root, path))
    # Tools print the real path of a root that is reached through a link, as /tmp is on macOS.
    for resolve in (os.fspath, os.path.realpath):
        if full.startswith(top := os.path.join(resolve(root), "")):
            return full.removeprefix(top)
    return full


def own_file(path: str, root: Path) -> str:
    """`path` from the root if it is a file of the project and not of a dependency, else ``."""
    inside = relative(path, root)
    is_ours = not os.path.isabs(inside) and _NOT_OURS.isdisjoint(inside.split("/"))
    return inside if is_ours and os.path.isfile(os.path.join(root, inside)) else ""
