"""Programs that are the user's, even when an agent started them."""

import re
import shlex
from collections.abc import Mapping, Sequence
from os.path import basename

_WORKSPACES = re.compile(
    r"tmux(:.*)?|screen(-[\d.]+)?|zellij"
    r"|xterm|u?rxvt|kitty|alacritty|wezterm(-gui)?|foot|ghostty|konsole|[\w-]+-terminal[\w-]*"
    r"|code(-insiders)?|codium|cursor|windsurf|zed(-editor)?|subl|sublime_text|[gm]vim|macvim"
    r"|gedit|kate|idea|pycharm",
    re.IGNORECASE,
)
_EDITOR_BUNDLES = re.compile(r"/(Visual Studio Code[^/]*|VSCodium|Cursor|Windsurf)\.app/")
_TERMINAL_EDITORS = re.compile(
    r"vi|view|n?vim(\.\w+)?|nano|pico|emacs(client|-[\w.-]+)?|hx|helix|kak|micro|joe|mcedit",
    re.IGNORECASE,
)
_BATCH_OPTIONS = frozenset({"--headless", "--batch", "-batch", "--script", "-es", "-Es"})
_SHELLS = re.compile(r"(ba|da|z|k|mk|a|c|tc|fi)?sh|nu|xonsh|elvish|pwsh")
_INTERACTIVE_OPTION = re.compile(r"-[il]+|-f|--(login|interactive|norc|noprofile|posix)")


def is_workspace(name: str, command: Sequence[str]) -> bool:
    """A multiplexer, a terminal or an editor with windows: a place that holds the user's work."""
    return bool(_WORKSPACES.fullmatch(name) or (command and _EDITOR_BUNDLES.search(command[0])))


def is_editor(name: str, command: Sequence[str], environment: Mapping[str, str]) -> bool:
    """A well-known terminal editor or the user's chosen one, unless it is running a script."""
    if not _BATCH_OPTIONS.isdisjoint(command):
        return False
    return bool(_TERMINAL_EDITORS.fullmatch(name)) or any(
        _opens_file_with(environment.get(variable, ""), command)
        for variable in ("VISUAL", "EDITOR")
    )


def is_interactive_shell(name: str, command: Sequence[str]) -> bool:
    """A shell that was given neither a script nor a command."""
    return bool(_SHELLS.fullmatch(name)) and all(map(_INTERACTIVE_OPTION.fullmatch, command[1:]))


def _opens_file_with(editor: str, command: Sequence[str]) -> bool:
    try:
        wanted = [basename(word) for word in shlex.split(editor)]
    except ValueError:
        return False
    words = [basename(word) for word in command[:-1]]
    # An editor that is a script comes second, after its interpreter.
    return bool(wanted) and wanted in (words[: len(wanted)], words[1 : len(wanted) + 1])
