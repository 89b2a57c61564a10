"""Go modules."""

from collections.abc import Iterator

from loopdeck.core.verify.gates import Check, Gate
from loopdeck.core.verify.stacks.folder import Folder

MARKERS = INPUTS = ("go.mod",)


def detect(root: Folder) -> Iterator[Check]:
    if root.first(*MARKERS):
        for gate, verb in ((Gate.BUILD, "build"), (Gate.LINT, "vet"), (Gate.TESTS, "test")):
            yield Check(gate, f"go {verb} ./...", "found go.mod")
