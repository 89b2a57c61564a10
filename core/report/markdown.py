"""A report as GitHub's Markdown, short enough for a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from loopdeck.core.report.model import Cell, Report, Table, Tone
from loopdeck.core.text import count

MOST_CHARACTERS = 65_536  # of a pull request's description or comment

_CUT = "Cut to fit a pull request: {} more. The HTML report has all."
_CUT_ROOM = 100
_MARKS: dict[Tone, str] = {"good": "✅ ", "warn": "⚠️ ", "bad": "❌ "}
_BREAKERS = ("`", "|", "\\")  # could end a code span or a cell, even behind a backslash
_ESCAPES = {ord(sign): f"&#{ord(sign)};" for sign in _BREAKERS} | {
    ord(sign): f"\\{sign}" for sign in "*_[]<>~&#"
}
_WORD, _STRETCH = re.compile(r"[^ `|\\]+|."), re.compile(r"[^`|\\]+|.")
_SPAN = re.compile(r"(?<!`)(`+)([^`]+)\1(?!`)")
# GitHub makes mentions, references, links, emoji and formulae of these whatever is escaped.
_LIVE = re.compile(
    r"@|#\d|gh-\d|://|www\.|:[a-z+][\w+-]{0,40}:|\$(?![\d.,]+$)|[0-9a-f]{7}", re.IGNORECASE
)

_Piece = tuple[str, bool]  # text, and whether it is code


class _Block(NamedTuple):
    """A head, and as many entries as there is room for."""

    head: str
    entries: Sequence[str]
    noun: str

    @property
    def size(self) -> int:
        return sum(map(_size, self.entries))

    def within(self, room: int) -> str:
        kept = []
        for entry in self.entries:
            if (room := room - _size(entry)) < 0:
                break
            kept.append(entry)
        left = len(self.entries) - len(kept)
        return "".join(
            [self.head, *kept, f"\n{_CUT.format(count(left, self.noun))}\n" * bool(left)]
        )


def as_markdown(report: Report) -> str:
    label, why, tone = report.standing
    facts = " · ".join(f"{name}: {_cell(cell)}" for name, cell in report.facts)
    opening = f"# {_text(report.title)}\n\n{_MARKS[tone]}**{label}.** {_text(why)}\n\n{facts}\n"
    notices = [
        f"- {_MARKS.get(n.tone, '')}**{n.label}:** {_text(n.text)}\n" for n in report.notices
    ]
    blocks = [_Block(opening + "\n" * bool(notices), notices, "notice")]
    blocks += map(_table, report.tables)
    if logs := [
        _log(row, cell) for t in report.tables for row in t.rows for cell in row if cell.log
    ]:
        blocks.append(_Block("## Evidence\n", logs, "excerpt"))
    blocks.append(_Block(f"---\n\n{report.footer}\n", (), ""))

    # Each block may have an equal share, and what a short one leaves goes to the longer ones.
    room = MOST_CHARACTERS - sum(_size(block.head) + _CUT_ROOM for block in blocks)
    shares = {}
    for rank, (size, n) in enumerate(sorted((block.size, n) for n, block in enumerate(blocks))):
        shares[n] = min(size, room // (len(blocks) - rank))
        room -= shares[n]
    return "\n".join(block.within(shares[n]) for n, block in enumerate(blocks))


def _size(text: str) -> int:
    """In bytes, which is safe however a host counts characters."""
    return len(text.encode())


def _text(text: str) -> str:
    """One line, which must not be put at the start of one."""
    return _written(_pieces(text))


def _pieces(text: str) -> Iterator[_Piece]:
    """What the writer put in backticks is code, and so is a word that GitHub would act on."""
    parts = _SPAN.split(text)
    for prose, quoted in zip(parts[::3], [*parts[2::3], ""], strict=True):
        yield from ((word, bool(_LIVE.search(word))) for word in _WORD.findall(prose))
        yield from _as_code(quoted)


def _as_code(text: str) -> Iterator[_Piece]:
    return ((piece, piece not in _BREAKERS) for piece in _STRETCH.findall(text))


def _written(pieces: Iterable[_Piece]) -> str:
    """Neighbours share a span, since backticks that touch would open another kind."""
    line = ""
    for code, run in groupby(pieces, key=itemgetter(1)):
        text = "".join(piece for piece, _ in run)
        # Markdown takes a space off each end of a span that has both.
        margin = " " * (text[0] == text[-1] == " " and not text.isspace())
        line += f"`{margin}{text}{margin}`" if code else text.translate(_ESCAPES)
    return line


def _cell(cell: Cell) -> str:
    text = _written(_as_code(cell.text)) if cell.code else _text(cell.text)
    bar = "█" * round((cell.share or 0) * 20)
    note = f" ({_text(cell.note)})" if cell.note else ""
    return f"{bar} {_MARKS.get(cell.tone, '')}{text}{note}".lstrip()


def _table(table: Table) -> _Block:
    head = f"## {table.title}\n" + f"\n{table.summary}\n" * bool(table.summary)
    if table.rows:
        rules = ["--:" if column.kind == "number" else "---" for column in table.columns]
        head += "\n" + _row([column.title for column in table.columns]) + _row(rules)
    return _Block(head, [_row([*map(_cell, row)]) for row in table.rows], "row")


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |\n"


def _log(row: Sequence[Cell], cell: Cell) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", cell.log))])
    return f"\nIssue {_cell(row[0])}:\n\n{fence}text\n{cell.log}\n{fence}\n"
