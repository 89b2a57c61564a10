"""Reading what the CLIs' payloads have in common. A field of the wrong type counts as absent."""

import os

from loopdeck.agents.hooks.events import OTHER, Event, Todo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

# Every message from loopdeck starts with this, so one that comes back as a prompt is known.
OURS = "[loopdeck]"

STATUSES = {
    "pending": "pending",
    "blocked": "pending",
    "in_progress": "running",
    "completed": "done",
    "cancelled": "dropped",
    "deleted": "dropped",
}


def field(value: object, *keys: str) -> object:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: object, *keys: str) -> str:
    found = field(value, *keys)
    return found if isinstance(found, str) else ""


def absolute(cwd: str, *paths: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(os.path.abspath(os.path.join(cwd, path)) for path in paths if path))


def common(payload: object, kinds: "Mapping[str, str]", project: str) -> Event:
    name = text(payload, "hook_event_name")
    return Event(
        kind=kinds.get(name, OTHER),
        name=name,
        session=text(payload, "session_id"),
        cwd=text(payload, "cwd"),
        project=project,
        transcript=text(payload, "transcript_path"),
        subagent=bool(text(payload, "agent_id")),
    )


def with_prompt(event: Event, prompt: str, *machine_prefixes: str) -> Event:
    return event.but(prompt=prompt, machine=prompt.lstrip().startswith((OURS, *machine_prefixes)))


def with_whole_list(event: Event, items: object, text_key: str) -> Event:
    """For a tool that is given all the to-dos each time, without ids."""
    if not event.ok or not isinstance(items, list):
        return event
    todos = tuple(
        Todo(key=title, text=title, status=STATUSES.get(text(item, "status"), "pending"))
        for item in items
        if (title := text(item, text_key).strip())
    )
    return event.but(todos=todos, whole_list=True)
