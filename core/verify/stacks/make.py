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
    r"^ *(?:(?:export|override) +)*define\s.*?^\s*endef\b", re.DOTALL | re.MULTILINE
)
# Neither `test := x` nor `test: NAME = x` is a rule.
_RULE = re.compile(
    r"(?P<targets>[^:=#]+)::?(?![:=])(?!\s*[^=;#$]*=)(?P<needs>[^;#]*)(?:;(?P<line>.*)|#.*)?"
)
_VARIABLE = re.compile(r"\$[({](\w+)[)}]")


def detect(root: Folder, detected: Sequence[Check]) -> Iterator[Check]:
    if not (name := root.first(*MARKERS)):
        return
    rules = _rules(root.text(name))
    for target, gate in GATES.items():
        if target not in rules or rules[target].only_repeats(detected):
            continue
        # Beside a folder of its name, a target that is not phony is "up to date" and runs nothing.
        # For `build` that is often what is meant: the folder is the product.
        shadowed = target not in rules[".PHONY"].needs and (root.path / target).is_dir()
        force = "-B " if shadowed and target != "build" else ""
        yield Check(gate, f"make {force}{target}", f"{name} has a {target} target")


def _rules(text: str) -> defaultdict[str, Recipe]:
    rules: defaultdict[str, Recipe] = defaultdict(Recipe)
    current: list[Recipe] = []
    for line in _DEFINITION.sub("", text.replace("\\\n", " ")).splitlines():
        command = line if line.startswith("\t") else None
        if not command and (rule := _RULE.fullmatch(line)):
            current = [rules[target] for target in rule["targets"].split()]
            for recipe in current:
                recipe.needs += rule["needs"].split()
            command = rule["line"]
        if command:
            # By custom, `$(CARGO)` stands for cargo and `$(PYTHON)` for python.
            command = _VARIABLE.sub(lambda variable: variable[1].lower(), command)
            for recipe in current:
                recipe.lines.append(command)
    return rules
