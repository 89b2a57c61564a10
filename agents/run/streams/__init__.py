"""For each agent's CLI: how to start it for one turn, and how to read what it prints."""

from loopdeck.agents.run.streams.base import Stream
from loopdeck.agents.run.streams.claude import ClaudeStream
from loopdeck.agents.run.streams.codex import CodexStream
from loopdeck.agents.run.streams.command import CommandStream
from loopdeck.agents.run.streams.gemini import GeminiStream

__all__ = ["STREAMS", "CommandStream"]

STREAMS: dict[str, type[Stream]] = {
    "claude": ClaudeStream,
    "codex": CodexStream,
    "gemini": GeminiStream,
}
