"""Claude Code's hooks."""

from loopdeck.agents.hooks import events
from loopdeck.agents.hooks.adapters import answers, payloads
from loopdeck.agents.hooks.adapters.payloads import field, text
from loopdeck.agents.hooks.events import Answer, Event, Todo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

BLOCK_CAP: int | None = 8

_FAILURE = "PostToolUseFailure"
_KINDS = {
    "SessionStart": events.START,
    "UserPromptSubmit": events.PROMPT,
    "PreToolUse": events.BEFORE,
    "PermissionRequest": events.PERMISSION,
    "PostToolUse": events.AFTER,
    _FAILURE: events.AFTER,
    "Stop": events.TURN_END,
    "StopFailure": events.INTERRUPT,  # the model's API failed, and the turn is over
    "SessionEnd": events.END,
}
_MCP = "mcp__loopdeck__"
# With any of these in the response, the success event does not mean that the command exited with 0.
_INCONCLUSIVE = ("backgroundTaskId", "interrupted", "returnCodeInterpretation")


def parse(payload: object, environment: "Mapping[str, str]") -> Event:
    event = payloads.common(payload, _KINDS, environment.get("CLAUDE_PROJECT_DIR", ""))
    if text(payload, "notification_type") == "permission_prompt":
        return event.but(kind=events.PERMISSION)  # auto mode asks without a `PermissionRequest`
    if event.kind == events.PROMPT:
        return payloads.with_prompt(event, text(payload, "prompt"), "<task-notification>")
    name, given = text(payload, "tool_name"), field(payload, "tool_input")
    if not name:
        return event
    event = event.but(tool_name=name)
    if event.kind == events.AFTER:
        event = event.but(
            ok=_exited_well(event, payload) if name == "Bash" else _ok(event, payload)
        )
    if name == "Bash":
        return event.but(tool=events.SHELL, command=text(given, "command"))
    if name in ("Write", "Edit", "MultiEdit", "NotebookEdit"):
        path = text(given, "file_path") or text(given, "notebook_path")
        return event.but(tool=events.EDIT, paths=payloads.absolute(event.cwd, path))
    if name == "TodoWrite":
        return payloads.with_whole_list(
            event.but(tool=events.TODO), field(given, "todos"), "content"
        )
    if name in ("TaskCreate", "TaskUpdate"):
        return event.but(tool=events.TODO, todos=_changed_todo(payload) if event.ok else ())
    if name.startswith(_MCP):
        return event.but(tool=events.LOOPDECK, tool_name=name.removeprefix(_MCP))
    return event


def _ok(event: Event, payload: object) -> bool | None:
    if event.name == _FAILURE:
        return None if field(payload, "is_interrupt") else False
    return field(payload, "tool_response", "success") is not False


def _exited_well(event: Event, payload: object) -> bool | None:
    if event.name == _FAILURE:
        return _ok(event, payload) if text(payload, "error").startswith("Exit code ") else None
    return None if any(field(payload, "tool_response", key) for key in _INCONCLUSIVE) else True


def _changed_todo(payload: object) -> tuple[Todo, ...]:
    given = field(payload, "tool_input")
    created = text(payload, "tool_response", "task", "id")
    key = created or text(given, "taskId")
    status = "pending" if created else payloads.STATUSES.get(text(given, "status"), "")
    subject = text(given, "subject").strip()
    return (Todo(key=key, text=subject, status=status),) if key and (subject or status) else ()


def takes_context(event: Event) -> bool:
    # Context at a turn's end does reach the model, but by sending it back to work.
    return event.kind in (events.START, events.PROMPT, events.BEFORE, events.AFTER)


def render(event: Event, answer: Answer) -> dict[str, object] | None:
    general: dict[str, object] = {}
    if answer.action == events.HALT:
        general = answers.halt(answer.reason)
    elif answer.action == events.BLOCK and event.kind == events.TURN_END:
        general = {"decision": "block", "reason": answer.reason}
    # A halt alone would let the pending tool run.
    refused = event.kind == events.BEFORE and answer.action in (events.DENY, events.HALT)
    specific = answers.refusal(answer.reason) if refused else {}
    context = answer.context if takes_context(event) else ""
    return answers.assemble(event, answer, general, specific, context)
