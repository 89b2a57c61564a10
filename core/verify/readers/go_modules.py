"""Finding a Go package's folder from its import path."""

import re
from pathlib import Path

from loopdeck.core.verify.readers.directories import Directories

_MODULE = re.compile(r'^module[ \t]+"?([^\s"]+)', re.MULTILINE)
_USE = re.compile(r'^[ \t]*(?:use[ \t]+)?"?([\w./-]+)"?[ \t]*(?://.*)?$', re.MULTILINE)


def package_folder(package: str, directories: Directories, offset: int) -> str:
    """Empty if no module of the project holds the package."""
    nearest, work = (
        directories.root / directories.resolve(name, offset) for name in ("go.mod", "go.work")
    )
    modules = {}
    for manifest in (
        nearest,
        *(work.parent / used / "go.mod" for used in _USE.findall(_text(work))),
    ):
        if module := _MODULE.search(_text(manifest)):
            modules[module[1]] = str(manifest.parent)
    # A module may lie inside another, and then the longer path owns the package.
    for name in sorted(modules, key=len, reverse=True):
        if f"{package}/".startswith(f"{name}/"):
            return modules[name] + package.removeprefix(name)
    return ""


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", errors="replace")
    except OSError:
        return ""
