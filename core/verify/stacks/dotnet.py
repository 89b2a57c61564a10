"""C# and the rest of .NET."""

import shlex
from collections.abc import Iterator

from loopdeck.core.verify.gates import Check, Gate
from loopdeck.core.verify.stacks.folder import Folder

_SOLUTIONS = ("*.sln", "*.slnx")

MARKERS = (*_SOLUTIONS, "*.csproj")
INPUTS = (*_SOLUTIONS, "*.*proj")


def detect(root: Folder) -> Iterator[Check]:
    # With several solution or project files in a folder, dotnet must be told which.
    must_name = len(root.matching(*INPUTS)) > 1
    for name in root.matching(*_SOLUTIONS) or root.matching("*.csproj"):
        command = f"dotnet test {shlex.quote(name)}" if must_name else "dotnet test"
        yield Check(Gate.TESTS, command, f"found {name}")
