"""Listing a tree that git does not know. `.gitignore` files still count."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from loopdeck.core.tree.noise import is_noise_file, is_noise_folder

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]  # each with its folder, the innermost first


def walk(root: str) -> Iterator[str]:
    waiting: list[tuple[str, Rules]] = [("", ())]
    while waiting:
        folder, rules = waiting.pop()
        try:
            entries = list(os.scandir(os.path.join(root, folder)))
        except OSError:
            continue
        if any(entry.name == ".gitignore" for entry in entries):
            rules = (*_rules_of(root, folder), *rules)
        for entry in entries:
            path = folder + entry.name
            if entry.is_dir(follow_symlinks=False):
                if not is_noise_folder(root, path) and not _ignored(path + "/", rules):
                    waiting.append((path + "/", rules))
            elif not is_noise_file(entry.name) and not _ignored(path, rules):
                yield path


def _rules_of(root: str, folder: str) -> Rules:
    from pathspec import GitIgnoreSpec

    with suppress(OSError, ValueError):  # with no rules, more counts as content: the safe side
        text = Path(root, folder, ".gitignore").read_text("utf-8-sig", "surrogateescape")
        return ((folder, GitIgnoreSpec.from_lines(text.splitlines())),)
    return ()


def _ignored(path: str, rules: Rules) -> bool:
    for folder, spec in rules:
        if (verdict := spec.check_file(path[len(folder) :]).include) is not None:
            return verdict
    return False
