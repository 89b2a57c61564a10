"""A report, apart from its format. Every string is plain text, which a renderer must keep so."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

Tone = Literal["", "good", "warn", "bad", "muted"]


class Cell(NamedTuple):
    text: str = ""
    tone: Tone = ""  # makes it a state, such as `done`
    code: bool = False
    note: str = ""  # lesser text below it
    log: str = ""  # several lines, to be kept as they are
    share: float | None = None  # of a whole, to be drawn as a bar


class Column(NamedTuple):
    title: str
    kind: Literal["short", "prose", "number"] = "short"


@dataclass(frozen=True)
class Table:
    title: str
    summary: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]  # a format with a limit drops the last

    def without_empty_columns(self) -> "Table":
        used = [n for n in range(len(self.columns)) if any(row[n].text for row in self.rows)]
        rows = [[row[n] for n in used] for row in self.rows]
        return Table(self.title, self.summary, [self.columns[n] for n in used], rows)


class Notice(NamedTuple):
    """Something that a reviewer must not miss."""

    label: str
    text: str
    tone: Tone


@dataclass(frozen=True)
class Report:
    title: str
    standing: Notice  # `Done, verified`, and what the proof rests on
    facts: Sequence[tuple[str, Cell]]
    notices: Sequence[Notice]
    tables: Sequence[Table]
    footer: str
