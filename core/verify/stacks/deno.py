"""Deno."""

from collections.abc import Iterator

from loopdeck.core.verify.gates import Check, Gate
from loopdeck.core.verify.stacks.folder import Folder, table

MARKERS = INPUTS = ("deno.json", "deno.jsonc")


def detect(root: Folder) -> Iterator[Check]:
    if not (name := root.first(*MARKERS)):
        return
    # The task carries the permissions (`--allow-read`) without which the tests would fail.
    task = table(root.jsonc(name), "tasks").get("test")
    if task and "--watch" not in str(task):
        yield Check(Gate.TESTS, "deno task test", f"{name} has a test task")
    else:
        yield Check(Gate.TESTS, "deno test", f"found {name}")
