"""A JavaScript error with its stack, as a finding."""

import re
from urllib.parse import unquote

from loopdeck.core.verify.readers.directories import Directories
from loopdeck.core.verify.readers.excerpts import head, one_line
from loopdeck.core.verify.report import Finding

_FRAME = re.compile(r"^ *(?:at|❯) (.{1,1000}):(\d+):\d+\)?(?: \{)?$", re.MULTILINE)
_FOREIGN_FRAME = re.compile(
    r"^ *(?:at|❯) .*(?:node_modules/|\bnode:|\bext:|\(<anonymous>\)).*\n?", re.MULTILINE
)


def error_finding(
    error: str, directories: Directories, offset: int, place: tuple[str, str] = ("", "0")
) -> Finding:
    """Placed at the deepest frame in the project, else at `place`: a path and a line, or "0"."""
    error = _FOREIGN_FRAME.sub("", error)
    frames = [(path, line) for frame, line in _FRAME.findall(error) for path in _paths(frame)]
    path, line = directories.first_own([*frames, place], offset)
    return Finding(_message(error) or "The test failed", path, line or None, head(error))


def _paths(frame: str) -> list[str]:
    """What may be the path in `path`, `function (path` or Vitest's `function path`."""
    if "file://" in frame:
        return [unquote(frame.partition("file://")[2]).partition("?")[0]]
    return [path for path in (frame.partition(" (")[2], frame, frame.partition(" ")[2]) if path]


def _message(error: str) -> str:
    first, _, rest = error.lstrip().partition("\n")
    following = one_line(rest)
    # "Expected values to be strictly equal:" says little without its next line.
    if first.endswith(":") and not following.startswith(("at ", "❯ ", "+ actual")):
        return one_line(f"{first} {following}")
    return one_line(first)
