"""The help page, made from the actions."""

from itertools import groupby, zip_longest

from loopdeck.tui.actions import ACTIONS
from loopdeck.tui.keymap import keys_of
from loopdeck.tui.rows import Row, fit

_COLUMN = 52
_FILTERS = (
    ("words", "All must occur; -word must not"),
    ("severity:", "critical important minor nit"),
    ("verdict:", "confirmed deferred none …"),
    ("is:", "open closed fixed untriaged"),
    ("file:", "A part of the location"),
)


def help_rows(width: int, *, read_only: bool) -> list[Row]:
    blocks = [
        _block(
            group,
            [
                (" ".join(keys_of(action.id)), action.help, not (read_only and action.changes))
                for action in actions
            ],
        )
        for group, actions in groupby(ACTIONS.values(), key=lambda action: action.group)
    ]
    blocks.insert(2, _block("Filtering issues", [(*entry, True) for entry in _FILTERS]))
    if width < 2 * _COLUMN:
        return [row for block in blocks for row in block][:-1]
    left = [row for block in blocks[:3] for row in block]
    right = [row for block in blocks[3:] for row in block]
    pairs = zip_longest(left, right, fillvalue=Row())
    return [[*fit(first, width // 2), *second] for first, second in pairs][:-1]


def _block(title: str, entries: list[tuple[str, str, bool]]) -> list[Row]:
    rows: list[Row] = [
        [(f"{keys:<13}", "accent bold" if usable else "muted"), (text, "" if usable else "muted")]
        for keys, text, usable in entries
    ]
    return [[(title, "bold")], *rows, []]
