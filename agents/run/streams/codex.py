"""Codex, headless."""

from loopdeck.agents.run.streams.command import CommandStream


class CodexStream(CommandStream):
    def command(self) -> list[str]:
        return ["codex", "exec", *self.request.arguments]
