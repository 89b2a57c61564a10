"""What make and just have in common: named recipes, which often only wrap another tool."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.gates import Check, Gate
from loopdeck.core.verify.tokens import tokenize

GATES = {"build": Gate.BUILD, "lint": Gate.LINT, "test": Gate.TESTS}

# Words that change how a tool is started, or how much it prints, but not what it checks.
_INCIDENTAL = frozenset(
    {"uv", "poetry", "npx", "run", "python", "python3", "-m"}
    | {"-q", "-v", "-vv", "--quiet", "--verbose", "--locked", ".", "tests", "tests/"}
)
_PROGRAM_FOLDER = re.compile(r"^(\./)?(\.?venv/bin|node_modules/\.bin)/")
_REMARK = re.compile(r"\s*(#.*|echo [^;|`(]*)?")


@dataclass
class Recipe:
    needs: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)  # those that are set for it alone

    def only_repeats(self, detected: Iterable[Check]) -> bool:
        """Whether `detected` does all that this does. In doubt it does not, and both run."""
        if not self.lines or not set(self.needs) <= GATES.keys():
            return False
        known = [_essence(check.command) for check in detected]
        links = (link for line in self.lines for link in line.lstrip("@+ \t").split("&&"))
        try:
            work = [_essence(link) for link in links if not _REMARK.fullmatch(link)]
        except BadInput:
            return False
        return bool(work) and all(words in known for words in work)


def _essence(command: str) -> list[str]:
    words = (_PROGRAM_FOLDER.sub("", token.text) for token in tokenize(command))
    return [word for word in words if word not in _INCIDENTAL]
