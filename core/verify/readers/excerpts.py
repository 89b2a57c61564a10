"""Cutting a tool's words down to a finding's message and evidence."""

import re

from loopdeck.core.text import printable, shorten

EVIDENCE_LIMIT = 2000
MESSAGE_LIMIT = 200
_LINE_START, _LINE_END = 3000, 500

# Addresses, pytest's numbered folders, `tempfile`'s names, and references to other lines.
_VARYING = re.compile(
    r"(?<=\b0x)[0-9a-f]{6,}|(?<=/pytest-)\d+(?:/popen-gw\d+)?|(?<=/tmp)[a-z0-9_]{8}\b"
    r"|(?<=\bid=')\d+|(?<=\bline )\d+|(?<=worker 'gw)\d+"
)


def clipped(log: str) -> str:
    """`log` without the middle of its very long lines. A verdict may stand at either end."""
    return "\n".join(
        f"{line[:_LINE_START]}…{line[-_LINE_END:]}" if len(line) > _LINE_START + _LINE_END else line
        for line in log.split("\n")
    )


def one_line(text: str) -> str:
    """The first line that says something, as a message."""
    line = text.lstrip()[: MESSAGE_LIMIT * 10].partition("\n")[0]
    return shorten(printable(" ".join(line.split())), MESSAGE_LIMIT)


def steady(text: str) -> str:
    """`one_line`, less the parts that change from run to run or when lines shift."""
    return one_line(_VARYING.sub("…", text.lstrip()[: MESSAGE_LIMIT * 10]))


def head(text: str, limit: int = EVIDENCE_LIMIT) -> str:
    """Evidence from the start of `text`, in whole lines where it can be."""
    text = text.rstrip().lstrip("\n")
    if len(text) <= limit:
        return text
    kept = text[: limit - 2]
    return (kept.rpartition("\n")[0] or kept) + "\n…"


def tail(text: str, limit: int = EVIDENCE_LIMIT) -> str:
    """Evidence from the end of `text`, in whole lines where it can be."""
    text = text.rstrip().lstrip("\n")
    if len(text) <= limit:
        return text
    kept = text[2 - limit :]
    return "…\n" + (kept.partition("\n")[2] or kept)
