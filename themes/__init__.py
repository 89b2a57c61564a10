"""Colour themes: each is a TOML file in this folder."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from loopdeck.core.errors import BadInput
from loopdeck.core.text import suggestion

DEFAULT = "dark"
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


def theme_names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


@cache
def load_theme(name: str) -> Theme:
    names = theme_names()
    if name not in names:
        hint = suggestion(name, names) or f" The themes are: {', '.join(names)}."
        raise BadInput(f"There is no theme '{name}'.{hint}")
    written = tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))
    for role in ROLES:
        if not re.fullmatch(r"#[0-9a-fA-F]{6}", str(written["colours"].get(role))):
            raise BadInput(f"Theme '{name}': colours.{role} should be a colour such as #1a2b3c.")
    return Theme(name, written["dark"], written["colours"])
