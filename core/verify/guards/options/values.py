"""Values in a settings file, which read the same from INI, TOML and JSON."""

from collections.abc import Callable

from loopdeck.core.verify.stacks.folder import Document

_TRUE = ("true", "yes", "on", "1")


def strings(value: object, split: Callable[[str], list[str]] = lambda text: [text]) -> list[str]:
    """The items of a list, or of a text that `split` divides. Empty for anything else."""
    items = split(value) if isinstance(value, str) else value if isinstance(value, list) else []
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def listed(options: Document, *keys: str) -> list[str]:
    return [item for key in keys for item in strings(options.get(key))]


def boolean(value: object) -> bool | None:
    word = str(value).lower()
    return word in _TRUE if word in (*_TRUE, "false", "no", "off", "0") else None
