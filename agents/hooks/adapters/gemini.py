"""Gemini CLI's hooks."""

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
    "BeforeAgent": events.PROMPT,
    "BeforeTool": events.BEFORE,
    "AfterTool": events.AFTER,
    "AfterAgent": events.TURN_END,
    "SessionEnd": events.END,
}
_MCP = "mcp_loopdeck_"
_SHELL = "run_shell_command"


def parse(payload: object, environment: "Mapping[str, str]") -> Event:
    event = payloads.common(payload, _KINDS, environment.get("GEMINI_PROJECT_DIR", ""))
    if event.kind == events.PROMPT:
        return payloads.with_prompt(event, _without_context(text(payload, "prompt")))
    if text(payload, "notification_type") == "ToolPermission":
        command = text(payload, "details", "command")
        tool = events.SHELL if command else events.OTHER
        return event.but(kind=events.PERMISSION, tool=tool, command=command)
    name, given = text(payload, "tool_name"), field(payload, "tool_input")
    if not name:
        return event
    event = event.but(tool_name=name)
    if event.kind == events.AFTER:
        response = field(payload, "tool_response")
        ok = _exited_well(response) if name == _SHELL else not field(response, "error")
        event = event.but(ok=ok)
    if name == _SHELL:
        (cwd,) = payloads.absolute(event.cwd, text(given, "dir_path") or ".")
        return event.but(tool=events.SHELL, command=text(given, "command"), cwd=cwd)
    if name in ("write_file", "replace"):
        paths = payloads.absolute(event.cwd, text(given, "file_path"))
        return event.but(tool=events.EDIT, paths=paths)
    if name == "write_todos":
        todos = field(given, "todos")
        return payloads.with_whole_list(event.but(tool=events.TODO), todos, "description")
    # The name alone would also match a server called `loopdeck_x`.
    if name.startswith(_MCP) and text(payload, "mcp_context", "server_name") in ("", "loopdeck"):
        return event.but(tool=events.LOOPDECK, tool_name=name.removeprefix(_MCP))
    return event


def _without_context(prompt: str) -> str:
    """Run headless, Gemini puts what the start hooks said in front of the person's prompt."""
    _, closed, rest = prompt.partition("</hook_context>")
    return rest.lstrip() if closed and prompt.startswith("<hook_context>") else prompt


def _exited_well(response: object) -> bool | None:
    """The status is in the lines that Gemini adds below the output, and only if it is not 0."""
    content = text(response, "llmContent").removeprefix("<untrusted_context>\n")
    lines = content.removesuffix("\n</untrusted_context>").rsplit("\n", 4)
    # A command that was cancelled, timed out or sent to the background is reported otherwise.
    if not content.startswith("Output: ") or not lines.pop().startswith("Process Group PGID: "):
        return None
    if lines[-1].startswith("Background PIDs: "):
        lines.pop()
    if lines[-1].startswith("Exit Code: "):
        return False
    return None if lines[-1].startswith("Signal: ") or field(response, "error") else True


def takes_context(event: Event) -> bool:
    return event.kind in (events.START, events.PROMPT, events.AFTER)


def render(event: Event, answer: Answer) -> dict[str, object] | None:
    general: dict[str, object] = {}
    if answer.action == events.HALT:
        general = answers.halt(answer.reason)
    elif answer.action == events.DENY and event.kind == events.BEFORE:
        general = {"decision": "deny", "reason": answer.reason}
    elif answer.action == events.BLOCK and event.kind == events.TURN_END:
        general = {"decision": "block", "reason": answer.reason}
    context = answer.context if takes_context(event) else ""
    return answers.assemble(event, answer, general, {}, context)
