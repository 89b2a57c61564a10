"""Gemini CLI, which is headless when its stdin is not a terminal."""

import re
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from loopdeck.agents.hooks.adapters.payloads import field, text
from loopdeck.agents.run.streams import gemini_setup
from loopdeck.agents.run.streams.base import Request
from loopdeck.agents.run.streams.events import (
    LONGEST_ANSWER,
    WIDTH,
    EventStream,
    one_line,
    tokens,
)
from loopdeck.agents.run.streams.gemini_setup import EDITORS, SHELL
from loopdeck.agents.run.streams.grants import beyond_gates
from loopdeck.core.drive.state import Usage

_RETRY = re.compile(r"Attempt \d+ failed|Suggested retry after")
_SERVER_SAID = re.compile(r'with response: .*?"text":"(.*?)"}')
_UNTRUSTED, _NO_LOGIN = 55, 41  # exit statuses
_WITHHELD = ("web_fetch", "activate_skill", SHELL)  # a tool that no rule allows does not exist


class GeminiStream(EventStream):
    chatter = re.compile(
        r"Warning: (256-|True )color|Ripgrep is not|    at |Error executing tool"
        r"|\(node:\d+\) MaxListeners|\(Use `node --trace"
    )

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._calls: dict[str, object] = {}  # that have no result yet, by id
        self._unshown = ""  # text comes in pieces, which are shown as whole lines
        self._speaking = False
        self._home: TemporaryDirectory[str] | None = None  # removed with this object

    def command(self) -> list[str]:
        policies = [f"--policy={path}" for path in gemini_setup.policies(self.request)]
        return ["gemini", *policies, "--output-format", "stream-json", *self.request.arguments]

    def environment(self) -> dict[str, str]:
        if gemini_setup.has_server(self.request):
            return {}
        self._home = self._home or gemini_setup.home_with_server(self.request)
        return {gemini_setup.HOME_VARIABLE: self._home.name}

    def take(self, event: object) -> Iterator[str]:
        kind = text(event, "type")
        if kind == "message":
            if text(event, "role") == "assistant":
                yield self._speak(text(event, "content"))
            return
        yield self._unshown
        self._unshown, self._speaking = "", False
        match kind:
            case "tool_use":
                self.proceed()
                self._calls[text(event, "tool_id")] = event
                yield self._describe(event)
            case "tool_result":
                call = self._calls.pop(text(event, "tool_id"), None)
                if text(event, "status") == "error":
                    yield self._failed(call, field(event, "error"))
            case "error" if text(event, "severity") == "error":
                yield self.fail(text(event, "message"))
            case "error":
                yield one_line(f"warning: {text(event, 'message')}")
            case "result":
                stats = field(event, "stats")
                tokens_in = tokens(stats, "input_tokens")
                # The total also has the model's thoughts, which are paid for as output.
                rest = max(tokens(stats, "total_tokens") - tokens_in, 0)
                self.usage = Usage(tokens_in=tokens_in, tokens_out=rest)
                if text(event, "status") == "error":
                    yield self.fail(text(event, "error", "message") or self.error)

    def _speak(self, piece: str) -> str:
        self.proceed()
        self.said = ((self.said if self._speaking else "") + piece)[:LONGEST_ANSWER]
        self._speaking = True
        whole, _, self._unshown = (self._unshown + piece).rpartition("\n")
        if len(self._unshown) > WIDTH:
            whole, self._unshown = f"{whole}\n{self._unshown}", ""
        return whole

    def _describe(self, call: object) -> str:
        name, given = text(call, "tool_name"), field(call, "parameters")
        if name == SHELL:
            return one_line(f"$ {text(given, 'command')}")
        if name.startswith("mcp_"):
            name = name.removeprefix("mcp_").replace("_", " ", 1)
        subject = self.relative(text(given, "file_path")) or text(given, "pattern")
        return one_line(f"{'edit' if name in EDITORS else name} {subject}")

    def _failed(self, call: object, error: object) -> str:
        name, message, tool = text(call, "tool_name"), text(error, "message"), self._describe(call)
        path = text(call, "parameters", "file_path")
        if message.startswith("Path not in workspace"):
            return self.deny_outside(tool, path, "--include-directories") or f"error: {message}"
        withheld = text(error, "type") == "tool_not_registered" and name in _WITHHELD
        # A hook's refusal, such as the edit gate's, has the same type and other words.
        if name in EDITORS or not (withheld or "denied by policy" in message):
            said = _SERVER_SAID.search(message[: 10 * WIDTH])
            return one_line(f"error: {said[1] if said else message}")
        starts = beyond_gates(text(call, "parameters", "command"), self.request)
        rules = [f"{SHELL}({start})" for start in starts]
        rules = rules if name == SHELL else [name]
        return self.deny_without(tool, "--allowed-tools", rules, "~/.gemini/policies/")

    def take_complaint(self, line: str) -> None:
        # Only stderr tells of a retry, and its delay may come on the next line.
        if _RETRY.match(line):
            self.note_limit(f"status 429: {line}" if line.startswith("Suggested") else line)

    def finish(self, status: int) -> None:
        if status == _UNTRUSTED:
            self.error = (
                f"Gemini CLI does not trust {self.request.project.root}. "
                "Start gemini there and trust the folder, then run again."
            )
        super().finish(status)
        if status == _NO_LOGIN:
            self.error = f"Start gemini and log in, then run again. {self.error}".strip()
