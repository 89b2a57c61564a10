"""The help page, made from the actions."""

from itertools import groupby, zip_longest

from loopdeck.tui.actions import ACTIONS
from loopdeck.tui.keymap import keys_of
from loopdeck.tui.rows import Row, fit, wrap

_COLUMN = 52
_KEYS = 13  # columns
_FILTERS = (
    ("words", "All must occur; -word must not"),
    ("severity:", "critical important minor nit"),
    ("verdict:", "confirmed deferred none …"),
    ("is:", "open closed fixed untriaged"),
    ("file:", "A part of the location"),
)


def help_rows(width: int, *, read_only: bool) -> list[Row]:
    column = width if width < 2 * _COLUMN else width // 2
    blocks = [
        _block(
            group,
            [
                (" ".join(keys_of(action.id)), action.help, not (read_only and action.changes))
                for action in actions
            ],
            column,
        )
        for group, actions in groupby(ACTIONS.values(), key=lambda action: action.group)
    ]
    blocks.insert(2, _block("Filtering issues", [(*entry, True) for entry in _FILTERS], column))
    if column == width:
        return [row for block in blocks for row in block][:-1]
    left = [row for block in blocks[:3] for row in block]
    right = [row for block in blocks[3:] for row in block]
    pairs = zip_longest(left, right, fillvalue=Row())
    return [[*fit(first, column), *second] for first, second in pairs][:-1]


def _block(title: str, entries: list[tuple[str, str, bool]], width: int) -> list[Row]:
    rows: list[Row] = [[(title, "bold")]]
    for keys, text, usable in entries:
        for label, line in zip_longest([keys], wrap(text, max(width - _KEYS, 8)), fillvalue=""):
            key = (f"{label:<{_KEYS - 1}} ", "accent bold" if usable else "muted")
            rows.append([key, (line, "" if usable else "muted")])
    return [*rows, []]
