"""`loopdeck-hook AGENT`: an event on stdin, the answer on stdout, and always exit status 0."""

import json
import os
import sys

from loopdeck.agents.hooks import events
from loopdeck.agents.hooks.events import Answer, Event
from loopdeck.core.live import disk, wording
from loopdeck.core.live.state import HOOK_FAULT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

_AGENTS = ("claude", "codex", "gemini")
_REFUSABLE = (events.PROMPT, events.BEFORE)


def main() -> None:
    agent = sys.argv[1] if len(sys.argv) == 2 else ""
    if agent not in _AGENTS or sys.stdin.isatty():
        # Status 1, since 2 would block the agent.
        sys.exit(f"Usage: loopdeck-hook {'|'.join(_AGENTS)} < EVENT. See: loopdeck install --help")
    if output := answer(agent, _read_event()):
        sys.stdout.write(json.dumps(output))
        sys.stdout.flush()
    os._exit(0)  # an orderly exit would add a tenth to the call


def _read_event() -> bytes:
    try:
        return sys.stdin.buffer.read()
    except MemoryError:
        return b""  # a fault like any other event that cannot be read


def answer(agent: str, data: bytes) -> object:
    name = f"loopdeck.agents.hooks.adapters.{agent}"
    __import__(name)
    adapter, event = sys.modules[name], Event(kind=events.OTHER)
    root = _find_root(event)
    try:
        event = adapter.parse(json.loads(data), os.environ)
        if (root := _find_root(event)) is None:
            return None
        reply = _handle(root, agent, adapter, event)
    except Exception as error:  # whatever is wrong with loopdeck, the agent carries on
        reply = _fault(root, agent, event, error)
    if root and event.kind in _REFUSABLE and (stop := _stop(root)) is not None:
        reply = Answer(action=events.HALT, reason=wording.stopped(stop))
    return adapter.render(event, reply)


def _handle(root: str, agent: str, adapter: "ModuleType", event: Event) -> Answer:
    from loopdeck.agents.hooks.handling import Call

    call = Call(root, agent, event, adapter.takes_context(event), adapter.BLOCK_CAP)
    reply = call.handle(stopped=_stop(root) is not None)
    fault = f"{call.store}/{HOOK_FAULT}"
    if (disk.read_if_present(fault, disk.MOST_NOTE_BYTES) or b"").startswith(
        _subject(agent, event).encode()
    ):
        os.unlink(fault)
    return reply


def _find_root(event: Event) -> str | None:
    """The nearest project. The CLI's own folder comes before one that the agent has moved to."""
    for start in (os.environ.get(events.RUN_VARIABLE), event.project, event.cwd, "."):
        try:
            folder = os.path.realpath(start) if start else "/"
        except (OSError, ValueError):  # the agent has removed it
            continue
        while folder != "/":
            if os.path.isdir(f"{folder}/{disk.STORE_NAME}"):
                return folder
            folder = os.path.dirname(folder)
    return None


def _stop(root: str) -> str | None:
    try:
        return disk.stop_reason(f"{root}/{disk.STORE_NAME}")
    except OSError:
        return disk.NO_REASON  # in a store that cannot be entered, the flag may be up


def _subject(agent: str, event: Event) -> str:
    return f"{agent}'s hook{f' for {event.name}' if event.name else ''} failed"


def _fault(root: str | None, agent: str, event: Event, error: Exception) -> Answer:
    text = f"{_subject(agent, event)}, and let the agent pass: {type(error).__name__}: {error}"[
        :500
    ]
    try:
        if root:
            store = f"{root}/{disk.STORE_NAME}"
            with open(f"{store}/{HOOK_FAULT}", "wb") as file:
                file.write(text.encode(errors="replace"))
            disk.append_to_journal(
                store, [disk.journal_line(disk.timestamp(), "loopdeck", "fault", text)]
            )
    except OSError:
        pass  # the notice in the agent's own terminal remains
    return Answer(notice=f"loopdeck: {text}")
