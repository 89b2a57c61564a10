"""loopdeck's MCP server in a CLI's settings. An entry of that name that the user wrote stays."""

from loopdeck.agents.install.clis import Cli
from loopdeck.agents.install.json_file import JsonFile
from loopdeck.agents.install.programs import SERVER, is_our_server, mcp_server
from loopdeck.agents.install.toml_file import TomlFile

SettingsFile = JsonFile | TomlFile


def _place(file: SettingsFile) -> tuple[str, str]:
    return "mcp_servers" if isinstance(file, TomlFile) else "mcpServers", SERVER


def has_own_server(file: SettingsFile) -> bool:
    found = file.get(_place(file))
    return found is not None and not is_our_server(found)


def add_server(file: SettingsFile, cli: Cli) -> None:
    place, server = _place(file), mcp_server()
    if (found := file.get(place)) is None:
        file.set(place, {**server._asdict(), **cli.server_options})
    elif is_our_server(found):
        file.set((*place, "command"), server.command)  # the options are the user's by now


def remove_server(file: SettingsFile) -> None:
    if is_our_server(file.get(_place(file))):
        file.remove(_place(file))
