"""How an agent's CLI calls loopdeck, and how to know such a call again."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

HOOK, SERVER = "loopdeck-hook", "loopdeck"


class McpServer(NamedTuple):
    command: str
    args: list[str]


def program(name: str) -> str:
    """The bare name if any of the user's terminals would find it, or else this one's path."""
    lasting = os.pathsep.join(filter(_outlasts_activation, os.get_exec_path()))
    return name if shutil.which(name, path=lasting) else str(Path(sys.executable).with_name(name))


def _outlasts_activation(entry: str) -> bool:
    prefix = Path(entry).parent
    activated = [os.environ.get(name) for name in ("VIRTUAL_ENV", "CONDA_PREFIX")]
    if not prefix.is_absolute() or prefix in map(Path, filter(None, activated)):
        return False
    return not os.path.exists(prefix / "pyvenv.cfg")


def hook_command(agent: str) -> str:
    # A missing program exits with 127, on which Gemini would block every tool.
    return f"{shlex.quote(program(HOOK))} {agent} || true"


def mcp_server() -> McpServer:
    return McpServer(program(SERVER), ["mcp"])


def calls_hook(command: str, agent: str) -> bool:
    """Also true of a command that the user wrote, such as one through `uv run`."""
    return bool(re.search(rf"{HOOK}['\"]?\s+{agent}\b", command))


def is_our_hook(command: str, agent: str) -> bool:
    """Whether `hook_command` could have written this, wherever loopdeck was at the time."""
    try:
        first, *rest = shlex.split(command)
    except ValueError:
        return False
    return Path(first).name == HOOK and rest == [agent, "||", "true"]


def is_our_server(entry: object) -> bool:
    if not isinstance(entry, dict):
        return False
    return Path(str(entry.get("command"))).name == SERVER and entry.get("args") == ["mcp"]
