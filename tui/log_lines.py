"""A gate's output as rows, keeping its colours and nothing else."""

import re
from functools import lru_cache
from pathlib import Path

from rich.ansi import AnsiDecoder
from rich.style import Style

from loopdeck.core.verify.logs import coloured
from loopdeck.tui.rows import Row

_LONGEST_LINE = 4000  # bytes


def log_row(line: bytes, root: Path) -> Row:
    """Paths in the project are shown from its root, since a panel has few columns."""
    line = line.rstrip(b"\r").rpartition(b"\r")[2][:_LONGEST_LINE]
    return _row(re.sub(rb"(?<![\w.-])(?:file://)?" + re.escape(bytes(root) + b"/"), b"", line))


@lru_cache(maxsize=512)
def _row(line: bytes) -> Row:
    text = coloured(line).expandtabs(4)
    if "\x1b" not in text:
        return [(text, "")]
    decoded = AnsiDecoder().decode_line(text)
    row: Row = []
    done = 0
    for start, end, style in decoded.spans:
        row.append((decoded.plain[done:start], ""))
        assert isinstance(style, Style)
        row.append((decoded.plain[start:end], Style(color=style.color, bold=style.bold)))
        done = end
    return [*row, (decoded.plain[done:], "")]
