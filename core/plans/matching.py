"""Which items of a plan are those that were imported before, perhaps moved or reworded."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from loopdeck.core.plans.items import Item, Source
from loopdeck.core.plans.memory import Entry

_MOST_CANDIDATES = 12  # for each word; a commoner word singles nothing out
_Key = Callable[[Item | Entry], Hashable]


def _title(task: Item | Entry) -> str:
    return task.title


# Text outranks an id, because inserting a task often renumbers those after it.
_KEYS: tuple[_Key, ...] = (
    lambda task: (task.id, task.section, task.title),
    lambda task: task.id and (task.id, task.title),
    lambda task: (task.section, task.title),
    _title,
    lambda task: task.id,
)


def match(source: Source, entries: Sequence[Entry]) -> dict[Item, Entry]:
    matched: dict[Item, Entry] = {}
    items, left = source.items, list(entries)
    titles = Counter(entry.title for entry in entries)
    # Beads gives an id out once, so there the same title with another id is another issue.
    for key in (*_KEYS[:2], _KEYS[-1]) if source.format == "beads" else _KEYS:
        if not (items and left):
            return matched
        waiting: dict[Hashable, list[Entry]] = {}
        for entry in reversed(left):
            waiting.setdefault(key(entry), []).append(entry)
        for item in items:
            if key is _title and item.id and titles[item.title] > 1:
                continue  # one more "Write tests", under another parent
            if key(item) and (twins := waiting.get(key(item))):
                matched[item] = twins.pop()
        taken = {entry.task for entry in matched.values()}
        items = [item for item in items if item not in matched]
        left = [entry for entry in left if entry.task not in taken]
    unnamed = [item for item in items if not item.id], [entry for entry in left if not entry.id]
    for item, entry in _reworded(*unnamed).items():
        matched[item] = entry
        source.warn(item.place, f"taken to be {entry.task}, reworded from “{entry.title}”")
    return matched


def _words(title: str) -> set[str]:
    """Roughly stemmed. Scripts without spaces count a character as a word."""
    words = re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", title.casefold())
    return {word.removesuffix("s") for word in words} - {"", "the", "to", "for", "of", "and", "in"}


def _reworded(items: list[Item], entries: list[Entry]) -> dict[Item, Entry]:
    """Pairs with more than half of their words in common, the closest first."""
    old = [_words(entry.title) for entry in entries]
    having: dict[str, list[int]] = {}
    for position, words in enumerate(old):
        for word in words:
            having.setdefault(word, []).append(position)
    pairs = []
    for number, item in enumerate(items if entries else ()):
        words = _words(item.title)
        rare = (found for w in words if len(found := having.get(w, [])) <= _MOST_CANDIDATES)
        for position in {position for found in rare for position in found}:
            likeness = 2 * len(words & old[position]) / (len(words) + len(old[position]))
            if likeness > 0.5 or (len(old[position]) > 1 and old[position] <= words):
                elsewhere = item.section != entries[position].section
                pairs.append((-likeness, elsewhere, number, position))
    matched: dict[Item, Entry] = {}
    taken = set()
    for _, _, number, position in sorted(pairs):
        if items[number] not in matched and position not in taken:
            matched[items[number]] = entries[position]
            taken.add(position)
    return matched
