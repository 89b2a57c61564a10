"""Connecting an agent's CLI to a project. Cheap to import: what writes is in `installer`."""

from loopdeck.agents.install.clis import CLIS
from loopdeck.agents.install.hooks import hooks_in_place
from loopdeck.agents.install.programs import McpServer, hook_command, mcp_server
from loopdeck.core.project import Project

__all__ = ["AGENTS", "McpServer", "hook_command", "installed", "mcp_server", "trust_step"]

AGENTS = tuple(CLIS)


def installed(project: Project) -> tuple[str, ...]:
    """The agents whose hooks are all in place. Whether their CLIs trust them is not known here."""
    return tuple(name for name, cli in CLIS.items() if hooks_in_place(project, cli))


def trust_step(agent: str) -> str:
    """What the user must do before the agent's CLI runs the hooks."""
    return CLIS[agent].trust_step
