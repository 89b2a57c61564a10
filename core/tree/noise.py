"""Files that tools and editors leave around. Untracked, they are no part of a tree's content."""

import os
import re

from loopdeck.core.live.disk import WORKTREES

_FOLDERS = {
    *(".git", ".hg", ".jj", ".svn", ".idea", ".cache", "node_modules", ".nyc_output", ".turbo"),
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox"),
    *(".venv", ".eggs", "htmlcov", ".benchmarks", ".import_linter_cache", ".gradle"),
    WORKTREES,
}
# A project may keep its own source under these names, so something inside or beside must vouch.
_VOUCHED_FOLDERS = {
    "coverage": ("lcov.info", "coverage-final.json", "clover.xml", "coverage-summary.json"),
    "target": ("CACHEDIR.TAG", "../Cargo.toml", "../pom.xml"),
    "build": ("../build.gradle", "../build.gradle.kts"),
    "obj": ("project.assets.json",),
    "bin": ("../obj/project.assets.json",),
    "venv": ("pyvenv.cfg",),
    "env": ("pyvenv.cfg",),
}
_FILE = re.compile(
    r".*\.(?:py[co]|tsbuildinfo|profraw|gcda|gcno|sw[n-p])|.*~|\.#.*|#.*#|\.coverage(?:\..*)?"
    r"|coverage\.(?:xml|json|out|lcov)|cover\.out|lcov\.info|junit\.xml|\.eslintcache"
    r"|\.dmypy\.json|\.DS_Store|\.git",
    re.DOTALL,
)


def is_noise_folder(root: str, path: str) -> bool:
    name = path.rpartition("/")[2]
    if name in _FOLDERS or name.endswith((".egg-info", ".loopdeck")):
        return True
    if f"/{path}".endswith("/coverage/tmp"):  # c8's raw data
        return True
    signs = _VOUCHED_FOLDERS.get(name, ())
    return any(os.path.exists(os.path.join(root, path, sign)) for sign in signs)


def is_noise_file(name: str) -> bool:
    return _FILE.fullmatch(name) is not None


class Noise:
    """Judges whole paths, asking about each folder once."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._folders = {"": False}

    def __contains__(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return self._holds(folder) or is_noise_file(name)

    def _holds(self, folder: str) -> bool:
        if folder not in self._folders:
            parent = folder.rpartition("/")[0]
            self._folders[folder] = self._holds(parent) or is_noise_folder(self._root, folder)
        return self._folders[folder]
