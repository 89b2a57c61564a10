"""The `build`, `lint` and `test` targets of a makefile. Asking make for them could run code."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from loopdeck.core.verify.gates import Check
from loopdeck.core.verify.stacks.folder import Folder
from loopdeck.core.verify.stacks.recipes import GATES, Recipe

MARKERS = ("GNUmakefile", "makefile", "Makefile")  # in the order that make tries them
INPUTS = (*MARKERS, "lint", "test")

_DEFINITION = re.compile(
    r"^ *(?:(?:export|override) +)*define\s.*?(?:^[ \t]*endef\b|\Z)", re.DOTALL | re.MULTILINE
)
# Neither `test := x` nor `test: NAME = x` is a rule.
_RULE = re.compile(
    r"(?P<targets>[^:=#]+)::?(?![:=])(?![^=;#$]*=)(?P<needs>[^;#]*)(?:;(?P<line>.*)|#.*)?"
)
_ASSIGNMENT = re.compile(
    r"(?:(?P<targets>[^:=#]++):(?![:=]))?\s*+(?:(?:export|override) ++)*+"
    r"(?P<name>\w++)\s*+(?P<operator>[:?+]*+=)(?P<value>[^#]*+)"
)
_MOST_TARGETS = 200  # of one rule, since each gets a copy of its recipe
VARIABLE = re.compile(r"\$[({](\w+)[)}]")


def detect(root: Folder, detected: Sequence[Check]) -> Iterator[Check]:
    if not (name := root.first(*MARKERS)):
        return
    rules, _ = read_makefile(root.text(name))
    for target, gate in GATES.items():
        if target not in rules or _by_custom(rules[target]).only_repeats(detected):
            continue
        # Beside a folder of its name, a target that is not phony is "up to date" and runs nothing.
        # For `build` that is often what is meant: the folder is the product.
        shadowed = target not in rules[".PHONY"].needs and (root.path / target).is_dir()
        force = "-B " if shadowed and target != "build" else ""
        yield Check(gate, f"make {force}{target}", f"{name} has a {target} target")


def read_makefile(text: str) -> tuple[defaultdict[str, Recipe], dict[str, str]]:
    """The rules by target, and the variables. Nothing is expanded, and every branch is taken."""
    rules: defaultdict[str, Recipe] = defaultdict(Recipe)
    variables: dict[str, str] = {}
    own: defaultdict[str, dict[str, str]] = defaultdict(dict)
    current: list[Recipe] = []
    for line in _DEFINITION.sub("", text.replace("\\\n", " ")).splitlines():
        command = line if line.startswith("\t") else None
        if not command and (rule := _RULE.fullmatch(line)):
            current = [rules[target] for target in rule["targets"].split()[:_MOST_TARGETS]]
            needs = rule["needs"].split()
            for recipe in current:
                recipe.needs += needs
            command = rule["line"]
        elif not command and (assignment := _ASSIGNMENT.match(line)):
            owners = [
                own[target] for target in (assignment["targets"] or "").split()[:_MOST_TARGETS]
            ]
            for owner in owners or [variables]:
                _assign(owner, *assignment.group("name", "operator", "value"))
        if command:
            for recipe in current:
                recipe.lines.append(command)
    for target, recipe in rules.items():
        recipe.variables = own[target]
    return rules, variables


def _assign(variables: dict[str, str], name: str, operator: str, value: str) -> None:
    if operator == "+=":
        value = f"{variables.get(name, '')} {value}"
    if operator != "?=" or name not in variables:
        variables[name] = value.strip()


def _by_custom(recipe: Recipe) -> Recipe:
    """`$(CARGO)` stands for cargo, and `$(PYTHON)` for python."""
    lines = [VARIABLE.sub(lambda variable: variable[1].lower(), line) for line in recipe.lines]
    return Recipe(recipe.needs, lines)
