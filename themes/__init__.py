"""Colour themes: each is a TOML file, in this folder or in the user's."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from loopdeck.core.errors import BadInput
from loopdeck.core.preferences import check_table, config_folder, read_toml
from loopdeck.core.text import suggestion

DEFAULT = "dark"
SIXTEEN = "sixteen"  # for a terminal that has no more colours than that
ROLES = (
    *("background", "raised", "selection", "border"),
    *("text", "muted", "accent", "info", "success", "warning", "error"),
)
_FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Theme:
    name: str
    dark: bool
    colours: dict[str, str]  # `#rrggbb` for each role


def _files() -> dict[str, Path]:
    folders = (config_folder() / "themes", _FOLDER)
    return {path.stem: path for folder in folders for path in folder.glob("*.toml")}


def theme_names() -> list[str]:
    """The two that most people choose between come first."""
    return list(dict.fromkeys((DEFAULT, "light", *sorted(_files()))))


@cache
def load_theme(name: str) -> Theme:
    if (path := _files().get(name)) is None:
        hint = suggestion(name, theme_names()) or f" The themes are: {', '.join(theme_names())}."
        raise BadInput(f"There is no theme '{name}'.{hint}")
    written = read_toml(path)
    check_table(path, written, {"dark": bool, "colours": dict})
    dark, colours = written.get("dark", True), written.get("colours", {})
    check_table(path, colours, dict.fromkeys(ROLES, str), "colours.")
    for role, colour in colours.items():
        if not re.fullmatch(r"#[0-9a-fA-F]{6}", colour):
            raise BadInput(f"{path}: colours.{role} must be a colour such as #1a2b3c.")
    if len(colours) < len(ROLES):
        colours = load_theme(DEFAULT if dark else "light").colours | colours
    return Theme(name, dark, colours)


def contrast(first: tuple[int, int, int], second: tuple[int, int, int]) -> float:
    """WCAG's ratio, from 1 to 21."""
    darker, lighter = sorted(map(_luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


def _luminance(colour: tuple[int, int, int]) -> float:
    parts = (part / 255 for part in colour)
    red, green, blue = (p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue
