"""Filters for terminals without colour, or without Unicode. They see every line that is drawn."""

import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache

from rich.cells import cell_len
from rich.color import parse_rgb_hex
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter

from loopdeck.themes import contrast, load_theme

# States that stand in one column keep a character each.
_STAND_INS = {
    "-": "─–−⎯·",
    "=": "━",
    "|": "│▌▊▎‖",
    "+": "╭╮╯╰├┏┓┗┛",
    " ": "▀▄▔▁",
    "*": "✓✔●",
    "x": "✗✕✖×",
    "o": "○",
    ">": "▶▸→›»❯",
    "<": "◀←",
    "^": "↑▴",
    "v": "↓▾",
    "#": "■█┃",
    ".": "□",
    "!": "⚠",
    "@": "◆↻",
    "~": "…≈≠⇄",
    "'": "‘’",
    '"': "“”",
    "/": "⠋⠼",
    "\\": "⠹⠦",
    "_": "⠙⠸⠴⠧⠇⠏",
}
_ASCII = {char: stand_in for stand_in, chars in _STAND_INS.items() for char in chars}


@cache
def _in_ascii(char: str) -> str:
    """As many cells as the character has."""
    bare = _ASCII.get(char) or unicodedata.normalize("NFKD", char)[:1]
    return (bare if bare.isascii() else "?") * cell_len(char)


class AsciiOnly(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            Segment(text if text.isascii() else "".join(map(_in_ascii, text)), style, control)
            for text, style, control in segments
        ]


class Colourless(LineFilter):
    """Textual's own answer to NO_COLOR is shades of grey, which are still colours."""

    def __init__(self, theme: Callable[[], str]) -> None:
        super().__init__()
        self._theme = theme

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        theme = self._theme()
        return [
            Segment(text, style and _colourless(style, theme), control)
            for text, style, control in segments
        ]


@lru_cache(maxsize=1024)
def _colourless(style: Style, theme: str) -> Style:
    """What stands out by its background is reversed, and what recedes is dim."""
    colours = {role: parse_rgb_hex(text[1:]) for role, text in load_theme(theme).colours.items()}
    page = colours["background"]
    back = style.bgcolor.get_truecolor(foreground=False) if style.bgcolor else page
    fore = style.color.get_truecolor() if style.color else colours["text"]
    if back == colours["selection"] or contrast(back, page) > 3:
        return style.without_color + Style(reverse=True)
    return style.without_color + Style(dim=contrast(fore, back) < 3 or None)
