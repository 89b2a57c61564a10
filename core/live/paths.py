"""What a path means to the hook. Paths are text, since `pathlib` costs more than a whole call."""

import os
import sys

from loopdeck.core.live.disk import STORE_NAME as _STORE
from loopdeck.core.live.disk import WORKTREES

_STATE = f"{_STORE}/loop.json"
_SETTINGS = "loopdeck.toml"
_HOOK_FILES = (
    ".claude/settings.local.json",
    ".codex/hooks.json",
    ".codex/config.toml",
    ".gemini/settings.json",
)

_PROSE_ENDINGS = (".md", ".markdown", ".rst", ".adoc", ".txt")
_PROSE_NAMES = ("readme", "license", "licence", "copying", "notice", "authors", "changelog")
_BUILD_TEXTS = ("requirements", "constraints", "cmakelists", "conanfile")
LONGEST_PATH = 4096


def inside(path: str, root: str) -> str | None:
    """`path` from the project's root (`.` for the root itself), or None if it is outside.

    Links are followed. A relative path starts at the root.
    """
    return _below(_real(os.path.join(root, path)), _real(root))


def counts_as_edit(path: str, root: str) -> bool:
    """Whether writing `path` needs verifying. A folder stands for unknown files in it."""
    if (relative := inside(path, root)) is None:
        return False
    parts = relative.lower().split("/")
    return {".git", _STORE, WORKTREES}.isdisjoint(parts) and not _is_prose(parts)


def protected(path: str, root: str) -> str:
    """Why an agent may not write `path`, or "" if it may."""
    # The name as given counts too, since settings are often links into a folder of dotfiles.
    given = _below(os.path.normpath(os.path.join(root, path)), os.path.normpath(root))
    return _reason(given) or _reason(inside(path, root))


def protected_within(path: str, root: str) -> str:
    """Why an agent may not remove or move `path` with all that it holds, or "" if it may."""
    if why := protected(path, root):
        return why
    real = _real(os.path.join(root, path))
    if _below(_real(root), real) is not None:
        return _reason(_STORE)
    for name in _HOOK_FILES:
        file = os.path.join(root, name)
        if os.path.lexists(file) and _real(os.path.dirname(file)) == real:
            return _reason(name)
    return ""


def _reason(relative: str | None) -> str:
    name = relative or ""
    if sys.platform == "darwin":  # whose file systems ignore case
        name = name.lower()
    if name == _SETTINGS:
        return f"{name} decides how your work is checked, so only the operator may change it."
    if name in _HOOK_FILES:
        return f"{name} holds loopdeck's hooks, so only the operator may change it."
    # A careful writer puts the state file in place from a draft beside it.
    if name.partition("/")[0] == _STORE and not name.startswith((_STATE, f"{_STORE}/.loop.json")):
        return (
            f"{_STORE}/ holds loopdeck's own records, so only the operator may change or remove"
            f" them. You may write {_STATE}."
        )
    return ""


def _is_prose(parts: list[str]) -> bool:
    name = parts[-1]
    if name.endswith(".txt"):  # also `requirements/dev.txt`
        return not any(word in part for part in parts[-2:] for word in _BUILD_TEXTS)
    return name.endswith(_PROSE_ENDINGS) or name in _PROSE_NAMES


def _real(path: str) -> str:
    try:
        return os.path.realpath(path) if len(path) <= LONGEST_PATH else os.path.normpath(path)
    except (OSError, ValueError):  # a NUL or a lone surrogate, which no file's name holds
        return os.path.normpath(path)


def _below(path: str, folder: str) -> str | None:
    if path == folder:
        return "."
    prefix = folder.rstrip("/") + "/"
    return path[len(prefix) :] if path.startswith(prefix) else None
