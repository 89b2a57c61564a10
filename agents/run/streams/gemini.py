"""Gemini CLI, headless."""

from loopdeck.agents.run.streams.command import CommandStream


class GeminiStream(CommandStream):
    def command(self) -> list[str]:
        return ["gemini", *self.request.arguments]
