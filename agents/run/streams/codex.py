"""Codex: `codex exec`. It has no rules for single commands, so its sandbox is the boundary."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

import tomlkit

from loopdeck.agents.hooks.adapters.payloads import field, text
from loopdeck.agents.hooks.events import RUN_VARIABLE
from loopdeck.agents.install.programs import SERVER
from loopdeck.agents.run.streams.events import (
    LONGEST_ANSWER,
    WIDTH,
    EventStream,
    agent_args,
    amount,
    items,
    one_line,
    tokens,
)
from loopdeck.agents.run.streams.grants import beyond_gates, server_entry
from loopdeck.core.drive.state import Usage
from loopdeck.core.processes.marks import AGENT_VARIABLE

# The stream does not mark what the sandbox stopped. These are the words of the programs it stops.
_NO_WRITING = re.compile("read-only file system|operation not permitted", re.IGNORECASE)
_NO_NETWORK = re.compile(
    "could not resolve host|failure in name resolution|network is unreachable|EAI_AGAIN",
    re.IGNORECASE,
)


class CodexStream(EventStream):
    chatter = re.compile(
        "Reading prompt from stdin|WARNING: This thread is configured to ask|- To "
        "|.* ERROR codex_.*(approval request failed|approval is not supported)"
    )

    def command(self) -> list[str]:
        request = self.request
        server = server_entry(request, "codex") | {
            "required": True,  # or the turn may begin without the tools
            "startup_timeout_sec": 60,
            # Codex clears a server's environment, and `verify` runs the gates in it.
            "env_vars": sorted({*os.environ, RUN_VARIABLE, AGENT_VARIABLE}),
        }
        command = ["codex", "exec", "--json"]
        for key, value in server.items():
            command += ["-c", f"mcp_servers.{SERVER}.{key}={tomlkit.item(value).as_string()}"]
        # As a setting, since Codex would refuse a second --sandbox from the user.
        mode = "workspace-write" if request.edits else "read-only"
        return [*command, "-c", f'sandbox_mode="{mode}"', *request.arguments]

    def advice(self, message: str) -> str:
        if "401 Unauthorized" in message:
            return "Log in with `codex login`, then run again."
        return "Start codex here and trust this project." if "trusted dir" in message else ""

    def take(self, event: object) -> Iterator[str]:
        match text(event, "type"):
            case "item.started":
                self.proceed()
                yield from self._started(field(event, "item"))
            case "item.completed":
                yield from self._completed(field(event, "item"))
            case "turn.completed":
                self.proceed()
                usage = field(event, "usage")
                self.error = ""
                self.usage = Usage(
                    tokens_in=tokens(usage, "input_tokens"),
                    tokens_out=tokens(usage, "output_tokens"),
                )
            case "error" if (message := text(event, "message")).startswith("Reconnecting"):
                self.note_limit(one_line(message))
                yield one_line(message)
            case "error" | "turn.failed":
                before = self.error  # the one usually repeats the other
                line = self.fail(text(event, "message") or text(event, "error", "message"))
                if self.error != before:
                    yield line

    def _started(self, item: object) -> Iterator[str]:
        match text(item, "type"):
            case "command_execution":
                yield _shell_line(item)
            case "mcp_tool_call":
                yield one_line(f"{text(item, 'server')} {text(item, 'tool')}")

    def _completed(self, item: object) -> Iterator[str]:
        if (kind := text(item, "type")) == "error":
            yield one_line(f"warning: {text(item, 'message')}")
            return
        self.proceed()
        failed = text(item, "status") == "failed"
        match kind:
            case "agent_message":
                self.said = text(item, "text")[:LONGEST_ANSWER]
                yield self.said
            case "file_change":
                for change in items(item, "changes"):
                    yield self._change(text(change, "path"), failed)
            case "command_execution" if failed:
                yield self._failed_command(item)
            case "mcp_tool_call" if failed:
                parts = (text(part, "text") for part in items(item, "result", "content"))
                yield one_line(f"error: {text(item, 'error', 'message') or ' '.join(parts)}")
            case "web_search":
                yield one_line(f"search {text(item, 'query')}")

    def _change(self, path: str, failed: bool) -> str:
        line = one_line(f"edit {self.relative(path)}")
        if not failed:
            return line
        return self.deny_outside(line, path, "--add-dir") or f"error: could not {line}"

    def _failed_command(self, item: object) -> str:
        output = text(item, "aggregated_output")[-10 * WIDTH :]
        if field(item, "exit_code") is None:  # it asked to leave the sandbox, and never ran
            start = next(iter(beyond_gates(_script(item), self.request)), "PROGRAM")
            rule = f'prefix_rule(pattern={json.dumps(start.split())}, decision="allow")'
            return self.deny(_shell_line(item), f"{rule} in ~/.codex/rules/default.rules")
        # No argument makes a turn for reading into one for editing.
        if self.request.edits and _NO_NETWORK.search(output):
            setting = "sandbox_workspace_write.network_access=true"
            return self.deny(_shell_line(item), agent_args("-c", setting))
        if self.request.edits and _NO_WRITING.search(output):
            way = f"{agent_args('--add-dir', 'DIR')}, for the folder that it writes to"
            return self.deny(_shell_line(item), way)
        return one_line(f"error: exit {amount(item, 'exit_code')} {output.strip()[-200:]}")


def _shell_line(item: object) -> str:
    return one_line(f"$ {_script(item)}")


def _script(item: object) -> str:
    command = text(item, "command")[: 10 * WIDTH]
    with suppress(ValueError):
        match shlex.split(command):
            case [_, "-lc" | "-c", script]:
                return script
    return command
