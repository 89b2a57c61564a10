"""A theme, in the forms that Textual and Rich want."""

from functools import lru_cache

from rich.color import parse_rgb_hex
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from textual.theme import Theme as TextualTheme

from loopdeck.themes import load_theme


@lru_cache(maxsize=2048)
def resolve_style(theme: str, words: str | Style) -> Style:
    colours = load_theme(theme).colours
    base = Style(color=colours["text"], bgcolor=colours["background"])
    if isinstance(words, Style):
        return base + words
    written = " ".join(colours.get(word, word) for word in words.split())
    return base + Style.parse(written or "none")


def terminal_theme(name: str) -> TerminalTheme:
    """A gate's sixteen colours as the theme's own, so that they stay legible on its background."""
    rgb = {role: parse_rgb_hex(colour[1:]) for role, colour in load_theme(name).colours.items()}
    roles = ("muted", "error", "success", "warning", "info", "accent", "info", "text")
    return TerminalTheme(rgb["background"], rgb["text"], [rgb[role] for role in roles])


def textual_theme(name: str) -> TextualTheme:
    """For the stock widgets: inputs, toasts and the palette."""
    theme = load_theme(name)
    colours = theme.colours
    return TextualTheme(
        name=name,
        dark=theme.dark,
        primary=colours["accent"],
        secondary=colours["info"],
        accent=colours["accent"],
        foreground=colours["text"],
        background=colours["background"],
        surface=colours["raised"],
        panel=colours["selection"],
        success=colours["success"],
        warning=colours["warning"],
        error=colours["error"],
        variables={
            "text-muted": colours["muted"],
            "border": colours["accent"],
            "border-blurred": colours["border"],
            "block-cursor-background": colours["selection"],
            "block-cursor-foreground": colours["text"],
            "block-cursor-blurred-background": colours["selection"],
            "input-selection-background": colours["selection"],
            "input-cursor-background": colours["accent"],
            "input-cursor-foreground": colours["background"],
            "scrollbar": colours["border"],
            "scrollbar-background": colours["raised"],
        },
    )
