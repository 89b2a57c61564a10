"""The file and line that an issue's location names, and the source around them."""

import re
from dataclasses import dataclass
from itertools import islice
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

    def excerpt(self, root: Path, context: int = 5) -> list[tuple[int, str]]:
        """The numbered lines around the location."""
        file = self.file_in(root)
        if file is None or self.line is None or file.stat().st_size > _LARGEST_SOURCE:
            return []
        first = max(self.line - context, 1)
        with file.open(encoding="utf-8-sig", errors="replace") as source:
            lines = islice(source, first - 1, self.line + context)
            return [(number, line.rstrip()) for number, line in enumerate(lines, first)]
