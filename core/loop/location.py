"""The file and line that an issue's location names, and the source around them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_LOCATION = re.compile(r"(.+?)(?:(?::|#L|\(|,? \(?lines? )(\d{1,9})\b.*|::.*)?", re.DOTALL)
_LARGEST_SOURCE = 8 * 2**20


@dataclass(frozen=True)
class Location:
    path: str
    line: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Location":
        """Reads `a.py`, `a.py:3`, `a.py:3:7`, `a.py(3,7)`, `a.py#L3` and `a.py line 3`."""
        match = _LOCATION.fullmatch(text.strip())
        if match is None:
            return cls("")
        return cls(match[1].replace("\\", "/"), int(match[2]) if match[2] else None)

    def file_in(self, root: Path) -> Path | None:
        """The file, if the project has it. A location is the agent's text, so no other counts."""
        try:
            file = (root / self.path).resolve()
            return file if file.is_relative_to(root) and file.is_file() else None
        except (OSError, ValueError, RuntimeError):
            return None

    def lines(self, root: Path) -> list[str]:
        """The file's lines: none if it is not the project's, is huge or cannot be read."""
        with suppress(OSError):
            if (file := self.file_in(root)) and file.stat().st_size <= _LARGEST_SOURCE:
                with file.open(encoding="utf-8-sig", errors="replace") as source:
                    return [line.rstrip() for line in source]
        return []

    def excerpt(self, root: Path, context: int = 5) -> list[tuple[int, str]]:
        """The numbered lines around the location."""
        if self.line is None:
            return []
        first = max(self.line - context, 1)
        return list(enumerate(self.lines(root)[first - 1 : self.line + context], first))
