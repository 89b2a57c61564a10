"""Which keys each action has, once the person's own choices are laid over the defaults.

A process shows one dashboard, so every hint asks here and none has a keymap passed down to it.
"""

import re
from collections.abc import Mapping

from textual.keys import Keys

from loopdeck.core.errors import BadInput
from loopdeck.core.preferences import config_path
from loopdeck.core.text import suggestion

Keymap = Mapping[str, tuple[str, ...]]

PANIC = "ctrl+x"  # whoever sits down at a shared dashboard can rely on this one

_SHOWN = {
    "escape": "esc",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "comma": ",",
}
_NAMES = {shown: name for name, shown in _SHOWN.items()}
_current: dict[str, tuple[str, ...]] = {}


def use(defaults: Keymap, chosen: Keymap) -> Keymap:
    """Raises `BadInput` for an unknown action or key, and for a key with two actions."""
    keymap = dict(defaults)
    for action, keys in chosen.items():
        if action not in defaults:
            hint = suggestion(action, defaults) or " List them with: loopdeck keys"
            raise BadInput(f"{config_path()}: there is no action '{action}'.{hint}")
        kept = [PANIC] * (PANIC in defaults[action])
        keymap[action] = tuple(dict.fromkeys([*(_checked(key, action) for key in keys), *kept]))
    owners: dict[str, str] = {}
    for action, keys in keymap.items():
        for key in keys:
            if (other := owners.setdefault(key, action)) != action:
                raise BadInput(
                    f"{config_path()}: {_SHOWN.get(key, key)} is the key of both {other} and "
                    f"{action}.\nGive one of them another under [keys], or [] for none."
                )
    _current.update(keymap)
    return keymap


def _checked(key: str, action: str) -> str:
    name = key if len(key) == 1 else key.lower()
    name = _NAMES.get(name, name)
    known = {*(member.value for member in Keys), "space", "comma"}
    if name in known or re.fullmatch(r"[^\s\x00-\x1f]|alt\+[a-z0-9]", name):
        return name
    hint = suggestion(name, known) or " Keys are written as in: x, X, ctrl+n, f5, enter."
    raise BadInput(f"{config_path()}: keys.{action} has the unknown key '{key}'.{hint}")


def shown(keys: tuple[str, ...]) -> list[str]:
    return [_SHOWN.get(key, key) for key in keys]


def keys_of(action: str) -> list[str]:
    return shown(_current[action])


def key_of(action: str) -> str:
    """The key to name in a hint. An action that has none is still in the palette."""
    return next(iter(keys_of(action) or keys_of("palette")), "")
