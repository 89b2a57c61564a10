"""Cutting a tool's words down to a finding's message and evidence."""

from loopdeck.core.text import printable, shorten

EVIDENCE_LIMIT = 2000
MESSAGE_LIMIT = 200


def one_line(text: str) -> str:
    """The first line that says something, as a message."""
    line = text.lstrip()[: MESSAGE_LIMIT * 10].partition("\n")[0]
    return shorten(printable(" ".join(line.split())), MESSAGE_LIMIT)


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
