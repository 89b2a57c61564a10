"""loopdeck's hooks in a CLI's JSON settings."""

from collections.abc import Iterator

from loopdeck.agents.install import programs
from loopdeck.agents.install.clis import Cli
from loopdeck.agents.install.json_file import JsonFile, Place
from loopdeck.core.errors import BadInput
from loopdeck.core.project import Project
from loopdeck.core.store.files import read_if_present


def read_settings(project: Project, name: str) -> str | None:
    data = read_if_present(project.root / name)
    try:
        return None if data is None else data.decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{name}:{line} is not UTF-8.") from None


def hooks_in_place(project: Project, cli: Cli) -> bool:
    try:
        text = read_settings(project, cli.hooks_file)
        file = JsonFile(cli.hooks_file, text, {}, cli.allows_comments)
        return all(any(_calls(file, cli, event)) for event in cli.timeouts)
    except (BadInput, OSError):
        return False


def _calls(file: JsonFile, cli: Cli, event: str) -> Iterator[tuple[Place, bool]]:
    """The handlers of an event that call loopdeck, and whether `install` wrote each."""
    for group in range(len(file.get(("hooks", event), list) or ())):
        handlers = ("hooks", event, group, "hooks")
        for index in range(len(file.get(handlers, list) or ())):
            command = str(file.get((*handlers, index, "command")))
            if programs.calls_hook(command, cli.name):
                yield (*handlers, index), programs.is_our_hook(command, cli.name)


def add_hooks(file: JsonFile, cli: Cli) -> None:
    command = programs.hook_command(cli.name)
    for event, timeout in cli.timeouts.items():
        handler = {"type": "command", "command": command} | (
            {"timeout": timeout} if timeout else {}
        )
        if not (calls := list(_calls(file, cli, event))):
            # At the end, because Codex knows the hooks that it trusts by their positions.
            file.append(("hooks", event), {"hooks": [handler]})
        for place in (place for place, ours in calls if ours):
            for key, value in handler.items():
                file.set((*place, key), value)


def remove_hooks(file: JsonFile, cli: Cli) -> bool:
    """Returns whether calls that the user wrote are left."""
    # Gemini also keeps switches among the events, such as a list of disabled hooks.
    events = [key for key in file.get(("hooks",), dict) or () if key[:1].isupper()]
    calls = [call for event in events for call in _calls(file, cli, event)]
    for place in (place for place, ours in reversed(calls) if ours):
        file.remove(place[:-2] if len(file.get(place[:-1])) == 1 else place)
    return not all(ours for _, ours in calls)
