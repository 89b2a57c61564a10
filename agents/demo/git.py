"""The scratch project's history. Without git there is none, and the demo goes on."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from loopdeck.core.text import printable

NAME = "scripted agent"

_SETTINGS = {
    "user.name": NAME,
    "user.email": "agent@example.invalid",
    "init.defaultBranch": "main",
    "maintenance.auto": "false",
}


def create_repository(root: Path) -> None:
    _git(root, "init", "--template=")
    commit(root, "Serve the forecast", ["."])


def commit(root: Path, message: str, paths: Sequence[str]) -> str | None:
    """Commit these paths alone. Returns the last commit that touched them."""
    _git(root, "add", "--", *paths)
    _git(root, "commit", "--message", printable(message), "--", *paths)
    return _git(root, "log", "-1", "--format=%h", "--", *paths) or None


def _git(root: Path, *arguments: str) -> str:
    # With no HOME, git finds none of the user's settings. GIT_DIR keeps it out of any
    # repository that lies above the scratch folder.
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_DIR": ".git",
    }
    settings = [word for name, value in _SETTINGS.items() for word in ("-c", f"{name}={value}")]
    try:
        return subprocess.run(
            ["git", *settings, *arguments],
            cwd=root,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
        ).stdout.strip()
    except OSError:
        return ""
