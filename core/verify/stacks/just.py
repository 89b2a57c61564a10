"""The `build`, `lint` and `test` recipes of a justfile."""

import re
from collections.abc import Iterator, Sequence

from loopdeck.core.verify.gates import Check
from loopdeck.core.verify.stacks.folder import Folder
from loopdeck.core.verify.stacks.recipes import GATES, Recipe

MARKERS = INPUTS = ("justfile", "Justfile", "JUSTFILE", ".justfile", ".Justfile")

# If a `(` could end at any later `)`, a list of parameters would take exponential time.
_GROUP = r"\((?:[^()\n]|" * 4 + r"[^()\n]" + r")*+\)" * 4
_VALUE = rf"""(?:'[^'\n]*'|"(?:\\.|[^"\\\n])*"|`[^`\n]*`|{_GROUP}|[\w-]+)"""
# A recipe with a parameter that needs an argument cannot be a gate, and does not match.
_OPTIONAL_PARAMETER = rf"(?:[+*]?\$?[\w-]+ *= *{_VALUE}|\*\$?[\w-]+)"
_RECIPE = re.compile(
    rf"^@?(?P<name>[\w-]+)(?: +{_OPTIONAL_PARAMETER})* *:(?!=)(?P<needs>[^#\n]*).*"
    r"(?P<body>(?:\n(?:[ \t].*|$))*)",
    re.MULTILINE,
)
_ALIAS = re.compile(r"^alias +([\w-]+) *:= *([\w-]+)", re.MULTILINE)
_VARIABLE = re.compile(rf"^(?:export +)?([\w-]+) *:= *({_VALUE})", re.MULTILINE)
_DEFAULT = re.compile(rf"(?<![\w-])([\w-]+) *= *({_VALUE})")
_REST_PARAMETER = re.compile(r"\*\$?([\w-]+) *:")


def detect(root: Folder, detected: Sequence[Check]) -> Iterator[Check]:
    if not (name := root.first(*MARKERS)):
        return
    recipes, _ = read_justfile(root.text(name))
    for target, gate in GATES.items():
        recipe = recipes.get(target)
        if recipe and not recipe.only_repeats(detected):
            yield Check(gate, f"just {target}", f"{name} has a {target} recipe")


def read_justfile(text: str) -> tuple[dict[str, Recipe], dict[str, str]]:
    """The recipes that need no arguments, by name and by alias, and the variables."""
    text = text.replace("\\\n", " ")
    recipes = {match["name"]: _recipe(match) for match in _RECIPE.finditer(text)}
    aliases = {alias: recipes[name] for alias, name in _ALIAS.findall(text) if name in recipes}
    return recipes | aliases, _unquoted(_VARIABLE.findall(text))


def _unquoted(values: list[tuple[str, str]]) -> dict[str, str]:
    return {name: value[1:-1] if value[0] in "'\"" else value for name, value in values}


def _recipe(match: re.Match[str]) -> Recipe:
    body = match["body"]
    if rest := _REST_PARAMETER.search(match.string, match.start(), match.start("needs")):
        body = re.sub(rf"\{{\{{ *{rest[1]} *\}}\}}", "", body)  # a gate passes no arguments
    defaults = _DEFAULT.findall(match.string, match.end("name"), match.start("needs"))
    return Recipe(match["needs"].split(), body.splitlines(), _unquoted(defaults))
