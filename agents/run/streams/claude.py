"""Claude Code, headless."""

from loopdeck.agents.run.streams.command import CommandStream


class ClaudeStream(CommandStream):
    def command(self) -> list[str]:
        return ["claude", "-p", *self.request.arguments]
