"""Giving Gemini CLI a policy and an MCP server for one turn, with the user's settings unchanged."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit

from loopdeck.agents.hooks.adapters.payloads import field, text
from loopdeck.agents.install.json_file import JsonFile
from loopdeck.agents.install.programs import SERVER
from loopdeck.agents.run.streams.base import Request
from loopdeck.agents.run.streams.events import items
from loopdeck.agents.run.streams.grants import gate_commands, server_entry
from loopdeck.core.errors import BadInput
from loopdeck.core.store import files

HOME_VARIABLE = "GEMINI_CLI_HOME"
SHELL, EDITORS = "run_shell_command", ("write_file", "replace")
_SETTINGS_FILE = r'(?i)\x00"file_path":"[^\x00]*\.(?:loopdeck/gemini|gemini)/'
_LOWEST, _HIGHEST = 0, 999
_GATES = 295  # allowing one command with --allowed-tools denies all the others, at 290


def policies(request: Request) -> list[str]:
    """Ours, and the user's own, which `--policy` would otherwise replace."""
    theirs = [text(path) for found in _settings(request) for path in items(found, "policyPaths")]
    name = "edit.toml" if request.edits else "read.toml"
    ours = _write(request, name, tomlkit.dumps({"rule": list(_rules(request))}))
    # Relative, since Gemini splits at commas, which the project's path may have.
    return [os.path.relpath(ours, request.folder), *(theirs or [f"{_home()}/.gemini/policies"])]


def _rules(request: Request) -> Iterator[dict[str, object]]:
    # At the lowest priority, so that a rule of the user's own wins.
    allow = {"decision": "allow", "priority": _LOWEST}
    yield {"mcpName": SERVER, "toolName": "*", **allow}
    for command in gate_commands(request):
        # It is matched against JSON, so the closing quote makes it exact.
        quoted = json.dumps(command, ensure_ascii=False)[1:]
        pattern = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", quoted)
        exact = {"commandRegex": pattern, "allowRedirection": True}
        yield {
            "toolName": SHELL,
            **exact,
            "allowCommandSubstitution": True,
            **allow,
            "priority": _GATES,
        }
    # Not through the mode auto_edit, which also grants web_fetch.
    deny = {"decision": "deny", "priority": _HIGHEST}
    yield {"toolName": list(EDITORS), **(allow if request.edits else deny)}
    # What is granted to the next turn is decided by files there.
    yield {"toolName": list(EDITORS), "argsPattern": _SETTINGS_FILE, **deny}


def has_server(request: Request) -> bool:
    return any(field(found, "mcpServers", SERVER) for found in _settings(request))


def home_with_server(request: Request) -> TemporaryDirectory[str]:
    """A home of links to the user's own files, plus an extension that holds the server.

    No option adds a server, and settings from elsewhere are read only if root owns them. It is
    outside the project, since Gemini replaces the link to a login with the refreshed login.
    """
    servers = {SERVER: server_entry(request, "gemini")}
    manifest = {"name": SERVER, "version": "1.0.0", "mcpServers": servers}
    written = _write(request, "extension/gemini-extension.json", json.dumps(manifest))
    directory = TemporaryDirectory(prefix="loopdeck-gemini-", ignore_cleanup_errors=True)
    home, theirs = Path(directory.name), _home()
    (home / ".gemini/extensions").mkdir(parents=True)
    (home / ".gemini/extensions" / SERVER).symlink_to(written.parent)
    for pattern in (".env", ".agents", ".gemini/*", ".gemini/extensions/*"):
        for path in theirs.glob(pattern):
            with suppress(FileExistsError):
                (home / path.relative_to(theirs)).symlink_to(path)
    return directory


def _home() -> Path:
    return Path(os.environ.get(HOME_VARIABLE) or Path.home()).absolute()


def _settings(request: Request) -> Iterator[object]:
    for folder in (request.folder, _home()):
        path = folder / ".gemini/settings.json"
        with suppress(OSError, ValueError, BadInput):  # Gemini reports a broken one itself
            yield JsonFile(path.name, path.read_text(), {}, comments=True).get(())


def _write(request: Request, name: str, content: str) -> Path:
    path = request.project.store / "gemini" / name
    with files.store_lock(request.project):  # parallel turns write the same files
        path.parent.mkdir(parents=True, exist_ok=True)
        files.replace(path, content.encode(errors="replace"))
    return path
