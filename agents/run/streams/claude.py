"""Claude Code: `claude -p`, with permission rules that last for one turn."""

import json
import math
import re
import time
from collections.abc import Iterator

from loopdeck.agents.hooks.adapters.payloads import field, text
from loopdeck.agents.install.programs import SERVER
from loopdeck.agents.run.streams.base import Request
from loopdeck.agents.run.streams.events import (
    LONGEST_ANSWER,
    EventStream,
    amount,
    items,
    one_line,
    tokens,
)
from loopdeck.agents.run.streams.grants import beyond_gates, gate_commands, server_entry
from loopdeck.core.drive.state import Usage

_EDITORS = ("Edit", "Write", "NotebookEdit")
_TOKENS_IN = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_TOTALS_IN = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class ClaudeStream(EventStream):
    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._calls: dict[str, object] = {}  # that have no result yet, by id
        self._counted = ""  # each block of a message repeats the message's usage
        self._resets: float | None = None

    def command(self) -> list[str]:
        request = self.request
        permissions = {
            "allow": [f"mcp__{SERVER}", *map(_shell_rule, gate_commands(request))],
            # Work in a worktree of the agent's own would never be committed.
            "deny": ["EnterWorktree", *(() if request.edits else _EDITORS)],
        }
        servers = {"mcpServers": {SERVER: server_entry(request, "claude")}}
        command = ["claude", "-p", "--output-format", "stream-json", "--verbose"]
        # As JSON, since --allowedTools splits its rules at commas and spaces.
        command += ["--settings", json.dumps({"permissions": permissions})]
        command += ["--mcp-config", json.dumps(servers)]
        command += ["--permission-mode", "acceptEdits" if request.edits else "dontAsk"]
        if 0 < request.budget_usd < math.inf:
            command += ["--max-budget-usd", f"{max(request.budget_usd, 0.0001):.4f}"]
        return [*command, *request.arguments]

    def advice(self, message: str) -> str:
        return "Start claude and log in, then run again." if "/login" in message else ""

    def take(self, event: object) -> Iterator[str]:
        match text(event, "type"), text(event, "subtype"):
            case "assistant", _ if not field(event, "is_api_error_message"):  # the result has it
                yield from self._message(event)
            case "user", _:
                yield from self._tool_results(event)
            case "result", _:
                yield from self._result(event)
            case "system", "api_retry":
                yield self._retry(event)
            case "system", "init":
                for server in items(event, "mcp_servers"):
                    if (text(server, "name"), text(server, "status")) == (SERVER, "failed"):
                        yield "error: loopdeck's MCP server did not start"
            case "rate_limit_event", _ if text(event, "rate_limit_info", "status") == "rejected":
                # Paid extra usage may carry the turn on, so this alone is not a limit.
                self._resets = amount(event, "rate_limit_info", "resetsAt") or None

    def _message(self, event: object) -> Iterator[str]:
        self.proceed()
        message = field(event, "message")
        if text(message, "id") != self._counted:
            self._counted = text(message, "id")
            self.usage += _usage(message)
        for block in items(message, "content"):
            if text(block, "type") == "tool_use":
                self._calls[text(block, "id")] = block
                yield self._describe(block)
            elif words := text(block, "text"):
                if not field(event, "parent_tool_use_id"):
                    self.said = words[:LONGEST_ANSWER]
                yield words

    def _describe(self, call: object) -> str:
        name, given = text(call, "name"), field(call, "input")
        if name == "Bash":
            return one_line(f"$ {text(given, 'command')}")
        subject = self.relative(_path(call))
        label = "edit" if name in _EDITORS else name.removeprefix("mcp__").replace("__", " ")
        return one_line(f"{label} {subject or text(given, 'pattern') or text(given, 'url')}")

    def _tool_results(self, event: object) -> Iterator[str]:
        decisions = {
            text(meta, "id"): field(meta, "permission_decision")
            for meta in items(event, "tool_result_meta")
        }
        for block in items(event, "message", "content"):
            call = self._calls.pop(key := text(block, "tool_use_id"), None)
            if not field(block, "is_error"):
                continue
            decision = decisions.get(key)
            # A hook's refusal, such as the edit gate's, is not for a permission to lift.
            if text(decision, "decision") == "reject" and text(decision, "source") != "hook":
                yield self._denied(call)
            else:
                parts = (text(part, "text") for part in items(block, "content"))
                yield one_line(f"error: {text(block, 'content') or ' '.join(parts)}")

    def _denied(self, call: object) -> str:
        name, tool = text(call, "name"), self._describe(call)
        path = _path(call)
        if path and (line := self.deny_outside(tool, path, "--add-dir")):
            return line
        if name in _EDITORS:  # its own settings or git's, which no rule opens
            return f"error: Claude Code does not allow this {tool}"
        starts = beyond_gates(text(call, "input", "command"), self.request)
        rules = [f"Bash({start}{'' if whole else ' *'})" for start, whole in starts.items()]
        rules = rules if name == "Bash" else [name]
        return self.deny_without(tool, "--allowedTools", rules, ".claude/settings.local.json")

    def _retry(self, event: object) -> str:
        delay = amount(event, "retry_delay_ms") / 1000
        self.proceed()
        if amount(event, "error_status") == 429:
            self.hold(time.time() + delay)
        return one_line(f"retrying in {delay:.0f}s: {text(event, 'error')}")

    def _result(self, event: object) -> Iterator[str]:
        # Unlike `usage`, these cover subagents and every earlier result of this process.
        by_model = field(event, "modelUsage")
        models = by_model.values() if isinstance(by_model, dict) else ()
        self.usage = Usage(
            tokens_in=sum(tokens(model, *_TOTALS_IN) for model in models) or self.usage.tokens_in,
            tokens_out=sum(tokens(model, "outputTokens") for model in models)
            or self.usage.tokens_out,
            cost_usd=amount(event, "total_cost_usd") or self.usage.cost_usd,
        )
        if not field(event, "is_error"):
            self.answer = self.said = text(event, "result")[:LONGEST_ANSWER] or self.said
            self.error = ""
            return
        reasons = " ".join(map(text, items(event, "errors")))
        yield self.fail(text(event, "result") or reasons or text(event, "subtype"))
        if self.limited or amount(event, "api_error_status") == 429:
            self.hold(self._resets or self.limited_until)


def _path(call: object) -> str:
    return text(call, "input", "file_path") or text(call, "input", "notebook_path")


def _usage(holder: object) -> Usage:
    usage = field(holder, "usage")
    return Usage(tokens_in=tokens(usage, *_TOKENS_IN), tokens_out=tokens(usage, "output_tokens"))


def _shell_rule(command: str) -> str:
    """A rule for exactly this command."""
    return "Bash({})".format(re.sub(r"[\\()*]", r"\\\g<0>", command))
