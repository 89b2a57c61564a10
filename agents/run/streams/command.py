"""`loopdeck run -- COMMAND`: any program that takes its prompt on stdin."""

from collections.abc import Iterable

from loopdeck.agents.run.streams.base import Stream


class CommandStream(Stream):
    def command(self) -> list[str]:
        return list(self.request.arguments)

    def read(self, line: str) -> Iterable[str]:
        self.answer = f"{self.answer}\n{line.rstrip()}"[-20_000:].lstrip("\n")
        return [line]
