"""Codex's hooks."""

import os

from loopdeck.agents.hooks import events
from loopdeck.agents.hooks.adapters import answers, payloads
from loopdeck.agents.hooks.adapters.payloads import field, text
from loopdeck.agents.hooks.events import Answer, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

BLOCK_CAP: int | None = None

_KINDS = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "PreToolUse": events.BEFORE,
    "PermissionRequest": events.PERMISSION,
    "PostToolUse": events.AFTER,
    "Stop": events.TURN_END,
    "Interrupt": events.INTERRUPT,
    "SessionEnd": events.END,
}
_MCP = "mcp__loopdeck__"
_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")
# How much of the transcript's end to search: a little, then enough for a command's longest output.
_TAILS = (1 << 16, 1 << 23)


def parse(payload: object, environment: "Mapping[str, str]") -> Event:
    # Codex sets no variable for the project, and one that it inherited is another agent's.
    event = payloads.common(payload, _KINDS, text(payload, "workspace_cwd"))
    if event.kind == events.PROMPT:
        return payloads.with_prompt(event, text(payload, "prompt"))
    name, command = text(payload, "tool_name"), text(payload, "tool_input", "command")
    if not name:
        return event
    event = event.but(tool_name=name)
    if event.kind == events.AFTER:
        event = event.but(ok=_ok(name, payload))
    if name == "Bash":
        # Such a patch is announced again as `apply_patch`, and must count once.
        return event if _is_only_a_patch(command) else event.but(tool=events.SHELL, command=command)
    if name == "apply_patch":
        return event.but(tool=events.EDIT, paths=payloads.absolute(event.cwd, *_patched(command)))
    if name == "update_plan":
        plan = field(payload, "tool_input", "plan")
        return payloads.with_whole_list(event.but(tool=events.TODO), plan, "step")
    if name.startswith(_MCP):
        return event.but(tool=events.LOOPDECK, tool_name=name.removeprefix(_MCP))
    return event


def _patched(patch: str) -> list[str]:
    lines = (line.strip() for line in patch.split("\n"))
    return [line.partition(":")[2].strip() for line in lines if line.startswith(_HEADERS)]


def _is_only_a_patch(command: str) -> bool:
    """Whether it is `[cd DIR &&] apply_patch <<EOF`. With anything more, a shell really runs it."""
    first, *body = command.strip().split("\n")
    before, _, delimiter = first.partition("<<")
    change, _, program = before.rpartition("&&")
    if change and (not change.startswith("cd ") or any(mark in change for mark in ";&|$`>")):
        return False
    delimiter = delimiter.strip().strip("'\"")
    return (
        program.strip() in ("apply_patch", "applypatch")
        and delimiter in body
        and body.index(delimiter) == len(body) - 1
    )


def _ok(name: str, payload: object) -> bool | None:
    if name == "Bash":
        code = _exit_code(text(payload, "transcript_path"), text(payload, "tool_use_id"))
        return None if code is None else code == 0
    # A patch that fails fires no hook.
    return not field(payload, "tool_response", "isError")


def _exit_code(transcript: str, call: str) -> int | None:
    """The payload is the same for pass and fail. The transcript tells, in an internal format."""
    try:
        with open(transcript, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            for tail in _TAILS:
                file.seek(max(0, size - tail))
                for line in reversed(file.read().split(b"\n")):
                    # Quotes within JSON strings are escaped, so output cannot pass for these.
                    if b'"type":"item_completed"' in line and f'"id":"{call}"'.encode() in line:
                        code = line.partition(b'"exit_code":')[2]
                        number = int(code.partition(b",")[0].partition(b"}")[0])
                        return number if number >= 0 else None  # it was ended, or never ran
    except (OSError, ValueError):
        pass
    return None


def takes_context(event: Event) -> bool:
    return event.kind in (events.START, events.PROMPT, events.BEFORE, events.AFTER)


def render(event: Event, answer: Answer) -> dict[str, object] | None:
    general: dict[str, object] = {}
    specific: dict[str, str] = {}
    told = [answer.context] if takes_context(event) else []
    if event.kind == events.BEFORE and answer.action in (events.DENY, events.HALT):
        # `continue`, like any key that Codex does not expect here, would void the refusal.
        specific = answers.refusal(answer.reason)
        # A model that calls tools from a script can swallow the refusal, but not the context.
        told.insert(0, answer.reason)
    elif answer.action == events.HALT and event.kind in (events.PROMPT, events.TURN_END):
        general = answers.halt(answer.reason)
    elif answer.action == events.HALT and takes_context(event):
        told.insert(0, answer.reason)  # the turn cannot be ended from here
    elif answer.action == events.BLOCK and event.kind == events.TURN_END:
        general = {"decision": "block", "reason": answer.reason}
    return answers.assemble(event, answer, general, specific, "\n\n".join(filter(None, told)))
