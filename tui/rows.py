"""Rows of styled text. Nothing here is ever parsed as markup.

A style is a few words: a theme's role for the colour, attributes, and `on ROLE` for the
background, as in `error bold on raised`. A gate's own colours come as Rich styles instead.
"""

from rich.cells import cell_len, chop_cells, set_cell_size
from rich.style import Style

from loopdeck.core.text import printable
from loopdeck.tui.keymap import key_of

Span = tuple[str, str | Style]
Row = list[Span]

_LONGEST_WRAPPED = 2000  # rows of one text


def width_of(row: Row) -> int:
    return sum(cell_len(printable(text)) for text, _ in row)


def clip(row: Row, width: int) -> Row:
    """At most `width` cells, ending in an ellipsis if something was cut."""
    clipped: Row = []
    for place, (text, style) in enumerate(row):
        # The slice bounds the work on a huge text, and leaves room for zero-width characters.
        text = printable(text[: 4 * max(width, 0) + 1])
        size = cell_len(text)
        if size > width or (size == width and any(rest for rest, _ in row[place + 1 :])):
            if width > 0:
                clipped.append((set_cell_size(text, width - 1) + "…", style))
            break
        clipped.append((text, style))
        width -= size
    return clipped


def fit(row: Row, width: int, fill: Span = (" ", "")) -> Row:
    """Exactly `width` cells."""
    row = clip(row, width)
    if (spare := width - width_of(row)) > 0:
        row.append((fill[0] * spare, fill[1]))
    return row


def spread(left: Row, right: Row, width: int, fill: Span = (" ", "")) -> Row:
    """Two rows at the two ends. The left one gives way, down to half of the width."""
    if not right:
        return fit(left, width, fill)
    left = clip(left, width)
    right = clip(right, width - min(width_of(left), width // 2) - 1)
    return [*fit(left, width - width_of(right) - 1, fill), fill, *right]


def centred(row: Row, width: int) -> Row:
    return [(" " * ((width - width_of(row)) // 2), ""), *row]


def first_fitting(width: int, *rows: Row) -> Row:
    """The first of these versions, each terser than the last, that fits; else the last."""
    return next((row for row in rows if width_of(row) <= width), rows[-1])


def on(background: str, row: Row) -> Row:
    """The row on a background, except where it has one of its own."""
    return [
        (text, f"{style} on {background}" if type(style) is str and " on " not in style else style)
        for text, style in row
    ]


def wrap(text: str, width: int) -> list[str]:
    """Lines of at most `width` cells, broken at spaces where there are any."""
    width, lines = max(width, 2), []
    for paragraph in text[: width * _LONGEST_WRAPPED].expandtabs(4).splitlines():
        line = ""
        for place, word in enumerate(printable(paragraph).split(" ")):
            if cell_len(joined := f"{line} {word}" if place else word) <= width:
                line = joined
                continue
            lines += [line] if line.strip() else []
            *full, line = chop_cells(word, width) or [""]
            lines += full
        lines.append(line)
    return lines + ["…"] * (len(text) > width * _LONGEST_WRAPPED)


def paragraph(text: str, style: str, width: int) -> list[Row]:
    return [[(line, style)] for line in wrap(text, width)]


def meter(part: int, whole: int, width: int, style: str) -> Row:
    """A progress bar that is full only at the end, and empty only at the start."""
    filled = 0 if not part else width if part >= whole else max(1, width * part // whole)
    return [("━" * filled, style), ("─" * (width - filled), "border")]


def key_hint(actions: str, label: str) -> Row:
    return [(" ".join(map(key_of, actions.split())), "accent bold"), (f" {label}", "muted")]


def key_hints(*hints: tuple[str, str]) -> Row:
    return [span for hint in hints for span in (("  ", ""), *key_hint(*hint))][1:]
