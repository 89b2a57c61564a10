"""Which file each of Node's results comes from. Its reporters say so only of those that fail."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from loopdeck.core.verify.guards.inventory import may_hold_tests, scan_files
from loopdeck.core.verify.guards.records import LONGEST_NAME
from loopdeck.core.verify.guards.scanners.javascript import SUFFIXES
from loopdeck.core.verify.readers.command import named_paths
from loopdeck.core.verify.readers.places import relative
from loopdeck.core.verify.report import Output

Titles = tuple[str, ...]  # of the suites around a test, and then its own
_Key = tuple[str, str]  # a test's scope and name, as the scanner gives them

_MOST_FOLDERS = 20_000


def files_of(results: Sequence[Sequence[Titles]], output: Output) -> list[str]:
    """For each top-level result, given as all that it holds, its file. Empty if that is unsure.

    Only the sources are asked, so the answer is the same whether a test passes or fails.
    """
    declared = _declared(output.root) if results else {}
    alike: defaultdict[_Key, list[int]] = defaultdict(list)
    for index, held in enumerate(results):
        if key := next((key for key in map(_key, held) if key in declared), None):
            alike[key].append(index)
    named = {relative(str(path), output.root) for path in named_paths(output.command, output.root)}
    found: dict[int, str] = {}
    for key, indexes in alike.items():
        files = declared[key]
        if len(files) != len(indexes):  # only some of them ran
            files = [file for file in files if not named.isdisjoint([file, os.path.dirname(file)])]
        if len(files) == len(indexes):  # Node reports its files in the order of their paths
            found.update(zip(indexes, files, strict=True))
    return [found.get(index, "") for index in range(len(results))]


def _key(titles: Titles) -> _Key:
    return " ".join(titles[:-1])[-LONGEST_NAME:], titles[-1][:LONGEST_NAME]


def _declared(root: Path) -> dict[_Key, list[str]]:
    files: dict[_Key, list[str]] = {}
    for path, tests in scan_files(root, sorted(_scripts(root))).items():
        for test in tests or ():
            files.setdefault((test["scope"], test["name"]), []).append(path)
    return files


def _scripts(root: Path) -> Iterator[str]:
    for top, folders, names in islice(os.walk(root), _MOST_FOLDERS):
        here = Path(top).relative_to(root)
        folders[:] = [name for name in folders if may_hold_tests(str(here / name / "a.test.js"))]
        yield from (str(here / name) for name in names if name.endswith(SUFFIXES))
