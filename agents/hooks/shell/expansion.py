"""The paths behind variables, `~`, braces and wildcards, as far as they can be known."""

import os

from loopdeck.core.live.paths import LONGEST_PATH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from loopdeck.agents.hooks.shell.commands import Shell

# One word may stand for many paths, so both are capped to keep the work linear.
_MOST_PATHS = 64
_MOST_EXPANSIONS = 200
_TOP = "$(git rev-parse --show-toplevel)"


def expand(word: str, shell: "Shell") -> list[tuple[str, bool]]:
    """Each absolute path, and whether it is exact. If not, it is the nearest folder known."""
    shell.expansions += 1
    if shell.expansions > _MOST_EXPANSIONS:
        return [(shell.folder, False)]
    paths = []
    for text in [one for value in substituted(word, shell) for one in _braces(value)][:_MOST_PATHS]:
        if text == "~" or text.startswith("~/"):
            text = os.path.expanduser("~") + text[1:]
        unknown = [at for at in map(text.find, ("$", "`", "{}")) if at >= 0]
        known = os.path.dirname(text[: min(unknown)]) if unknown else text
        path = os.path.normpath(os.path.join(shell.folder, known))
        if len(path) > LONGEST_PATH:
            paths.append((shell.folder, False))
        elif not path.startswith("/dev/") or path.startswith("/dev/shm/"):
            paths += [(match, not unknown) for match in _matches(path)]
    return paths


def substituted(word: str, shell: "Shell") -> list[str]:
    """`word` with the values that its variables are known to take. The others stay as written."""
    if word.startswith(("$(mktemp", "`mktemp")):
        return [os.path.join(_values("TMPDIR", shell)[0], "$unknown")]
    if len(word) > LONGEST_PATH:
        return ["$unknown"]
    first, *pieces = word.replace("$(pwd)", "$PWD").replace(_TOP, shell.root).split("$")
    texts = [first]
    for piece in pieces:
        name, rest = _name(piece)
        endings = [value + rest for value in _values(name, shell)[:_MOST_PATHS]] or [f"${piece}"]
        # Only one variable at a time takes all of its values.
        texts = [text + ending for text in texts for ending in endings[: _MOST_PATHS // len(texts)]]
        if any(len(text) > LONGEST_PATH for text in texts):
            return ["$unknown"]
    return texts


def _name(piece: str) -> tuple[str, str]:
    """The variable's name at the start of what follows a `$`, and the rest."""
    if piece.startswith("{"):
        name, _, rest = piece[1:].partition("}")
        return name.partition(":-")[0], rest
    end = next((at for at, char in enumerate(piece) if not (char.isalnum() or char == "_")), None)
    return piece[:end], "" if end is None else piece[end:]


def _values(name: str, shell: "Shell") -> list[str]:
    if values := shell.variables.get(name):
        return values
    if name == "PWD":
        return [shell.folder]
    if name in ("CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"):
        return [shell.root]
    # The hook inherits the agent's environment, as the command does.
    value = os.environ.get(name) if name.isascii() and name.isidentifier() else None
    if name == "OLDPWD" or not value:
        return ["/tmp"] if name == "TMPDIR" else []
    return [value]


def _braces(word: str) -> list[str]:
    before, _, rest = word.partition("{")
    choices, closing, after = rest.partition("}")
    if not closing or "," not in choices or before.endswith("$"):
        return [word]
    return [before + choice + after for choice in choices.split(",")[:_MOST_PATHS]]


def _matches(pattern: str) -> list[str]:
    """As in the shell, a pattern that matches nothing stands for itself."""
    if "*" not in pattern and "?" not in pattern:
        return [pattern]
    # Wildcards in many folders could walk a whole disk.
    if sum("*" in part or "?" in part for part in pattern.split("/")) > 2:
        return [pattern]
    from glob import glob

    return sorted(glob(pattern)) or [pattern]
