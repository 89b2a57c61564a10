"""The environment that gates run in: the project's, then the user's, and never loopdeck's own."""

import os
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from loopdeck.core.verify.gates import Check
from loopdeck.core.verify.stacks import node, python
from loopdeck.core.verify.stacks.folder import Folder
from loopdeck.core.verify.tokens import simple_commands

INPUTS = ("node_modules",)


@cache
def own_environments() -> frozenset[Path]:
    """The virtual environments that loopdeck runs from. `uv run --with` layers two."""
    installed_in = [up for up in Path(__file__).parents if (up / "pyvenv.cfg").exists()][:1]
    running_in = [Path(sys.prefix)] if sys.prefix != sys.base_prefix else []
    return frozenset(path.resolve() for path in (*installed_in, *running_in))


def gate_environment(
    root: Folder, inherited: Mapping[str, str], own: Iterable[Path]
) -> dict[str, str]:
    """`inherited` without the environments in `own`, and with the project's tools first."""
    environment = {**inherited, "PYTHONUNBUFFERED": "1"}
    path = inherited.get("PATH", os.defpath).split(os.pathsep)
    for prefix in own:
        others = [entry for entry in path if not _same(entry, prefix / "bin")]
        active = _same(inherited.get("VIRTUAL_ENV", ""), prefix)
        # Each `uv run` activates an environment just as a person would, adding one entry to PATH.
        # Any entry beyond those is the person's, who works in this environment.
        launches = inherited.get("UV_RUN_RECURSION_DEPTH", "")
        chosen = active and len(path) - len(others) > (int(launches) if launches.isdecimal() else 0)
        if chosen or prefix.parent == root.path:
            continue
        path = others
        if active:
            del environment["VIRTUAL_ENV"]

    first = [up.path / "node_modules" / ".bin" for up in root.lineage if up.first("node_modules")]
    if venv := python.find_venv(root):
        first.insert(0, venv / "bin")
        environment["VIRTUAL_ENV"] = str(venv)
        environment.pop("PYTHONHOME", None)
    environment["PATH"] = os.pathsep.join(dict.fromkeys([*map(str, first), *path])) or os.defpath
    return environment


def without_watch_mode(root: Folder, checks: Iterable[Check]) -> dict[str, str]:
    """The variables that make JavaScript's test runners run once and exit.

    They are not set for every project, since many suites skip tests when they see `CI`.
    """
    programs = {argv[0] for check in checks for argv in simple_commands(check.command)}
    runs_javascript = root.first(*node.MARKERS) or programs & {*node.MANAGERS, "npx", "bunx"}
    return {"CI": "true"} if runs_javascript else {}


def _same(entry: str, path: Path) -> bool:
    try:
        return os.path.samefile(entry, path)
    except OSError:
        return False
