"""Rust, through cargo."""

from collections.abc import Iterator

from loopdeck.core.verify.gates import Check, Gate
from loopdeck.core.verify.stacks.folder import Folder

MARKERS = ("Cargo.toml",)
INPUTS = (*MARKERS, "Cargo.lock")


def detect(root: Folder) -> Iterator[Check]:
    if root.first(*MARKERS):
        # With no lock file to keep to, `--locked` fails whatever the code is like.
        locked = any(folder.first("Cargo.lock") for folder in root.lineage)
        build = "cargo check --locked" if locked else "cargo check"
        yield Check(Gate.BUILD, build, "found Cargo.toml")
        yield Check(Gate.TESTS, "cargo test", "found Cargo.toml")
