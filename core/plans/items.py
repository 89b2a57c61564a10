"""What every reader yields."""

import re
from dataclasses import dataclass, field

from loopdeck.core.errors import BadInput
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.store.codec import MOST_ENTRIES
from loopdeck.core.text import printable, shorten

_LONGEST_TITLE = 160
_LONGEST_ID = 80
_GAP = re.compile(r"[\s,]+")


@dataclass(eq=False, slots=True)
class Item:
    """A task as its plan gives it. Items point at each other, since ids repeat or are missing."""

    place: str  # a line or a JSON path
    id: str  # empty if the plan gives none
    title: str
    detail: str = ""
    section: str = ""
    verification: str = ""
    status: TaskStatus = TaskStatus.PENDING
    dropped: str = ""  # why it is not to be imported, such as "cancelled"
    put_off: str = ""  # why no other task should wait for it, such as "deferred"
    references: list[str] = field(default_factory=list)  # ids that it says it depends on
    stated: list["Item"] = field(default_factory=list)
    implied: list["Item"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.id or f"“{shorten(self.title, 50)}”"


@dataclass
class Source:
    """A plan that has been read. Its items stand in the order in which they should be done."""

    format: str
    title: str = ""
    part: str = ""  # which of the file's lists this is
    items: list[Item] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add(self, item: Item) -> Item:
        require_room(len(self.items) + 1)
        word = _GAP.sub("-", printable(item.id).strip())[:_LONGEST_ID]
        if word != item.id:
            self.warn(item.place, f"an id is one short word, so this one becomes {word}")
        item.id = word
        _fit_title(item)
        if not item.title:
            item.title = item.id or "Untitled"
            self.warn(item.place, f"{item.name} has no text")
        self.items.append(item)
        return item

    def warn(self, place: str, text: str) -> None:
        self.warnings.append(printable(f"{place}: {text}"))


def require_room(number: int) -> None:
    """Called while reading, so that an enormous plan is refused before it is all read."""
    if number > MOST_ENTRIES:
        raise BadInput(f"it has more tasks than the limit of {MOST_ENTRIES:,}. Split it")


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _fit_title(item: Item) -> None:
    """Leave one short line in the title, and lose nothing."""
    whole = item.title.strip()
    if not whole:
        whole, item.detail = item.detail.strip(), ""
    line, _, rest = whole.partition("\n")
    if len(line) > _LONGEST_TITLE:
        if end := re.compile(r"(?<=[.!?])\s|(?<=。)").search(line, 20, _LONGEST_TITLE):
            line, rest = line[: end.start()], whole[end.end() :]
        else:
            line, rest = shorten(line, _LONGEST_TITLE), whole
    item.title, item.detail = printable(line.strip()), paragraphs(rest.strip(), item.detail)
