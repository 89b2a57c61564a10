"""A gate's output as rows, keeping its colours and nothing else."""

from functools import lru_cache

from rich.ansi import AnsiDecoder
from rich.style import Style

from loopdeck.core.verify.logs import coloured
from loopdeck.tui.rows import Row

_LONGEST_LINE = 4000  # bytes


def log_row(line: bytes) -> Row:
    return _row(line.rstrip(b"\r").rpartition(b"\r")[2][:_LONGEST_LINE])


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
