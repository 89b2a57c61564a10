"""A person's own settings: theme, keys and how to be called. A project can set none of these."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from loopdeck.core.errors import BadInput
from loopdeck.core.text import shorten, suggestion

_KINDS = {str: "text in quotes", bool: "true or false", dict: "a table"}


class Notify(NamedTuple):
    bell: bool = True
    terminal: bool = True
    title: bool = True
    command: str = ""


class Preferences(NamedTuple):
    theme: str = ""
    ascii: bool = False
    keys: Mapping[str, tuple[str, ...]] = {}  # by action
    notify: Notify = Notify()


def config_folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "loopdeck"


def config_path() -> Path:
    return config_folder() / "config.toml"


def read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8. Save it as that.") from None
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.") from None


def check_table(
    path: Path, table: Mapping[str, Any], kinds: Mapping[str, type], at: str = ""
) -> None:
    """Refuse an unknown key, or a value of another kind, by name."""
    for name, value in table.items():
        if name not in kinds:
            hint = suggestion(name, kinds) or f" Choose from {', '.join(kinds)}."
            raise BadInput(f"{path}: unknown key '{at}{shorten(name, 40)}'.{hint}")
        if type(value) is not kinds[name]:
            raise BadInput(f"{path}: {at}{name} must be {_KINDS[kinds[name]]}.")


def load_preferences() -> Preferences:
    if not os.path.exists(path := config_path()):
        return Preferences()
    written = read_toml(path)
    check_table(path, written, {"theme": str, "ascii": bool, "keys": dict, "notify": dict})
    notify = written.pop("notify", {})
    check_table(path, notify, {k: type(v) for k, v in Notify()._asdict().items()}, "notify.")
    keys = {}
    for action, given in written.pop("keys", {}).items():
        names = given.split() if isinstance(given, str) else given
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise BadInput(f'{path}: keys.{action} must be a key in quotes, such as "ctrl+n".')
        keys[action] = tuple(names)
    return Preferences(**written, keys=keys, notify=Notify(**notify))


def remember_theme(name: str) -> None:
    """The rest of the file stays as its owner wrote it."""
    import tomlkit

    from loopdeck.core.store import files

    load_preferences()  # a file with a mistake is left alone
    path = config_path().resolve()
    document = tomlkit.parse((files.read_if_present(path) or b"").decode("utf-8-sig"))
    document["theme"] = name
    path.parent.mkdir(parents=True, exist_ok=True)
    files.replace(path, tomlkit.dumps(document).encode())
