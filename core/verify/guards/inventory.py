"""The tests that files hold, and which of them were deleted or skipped. Nothing is run."""

import codecs
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from posixpath import splitext
from typing import Any, Literal

from loopdeck.core.verify.guards.matching import Located, follow
from loopdeck.core.verify.guards.records import FileTests, Mark, TestRecord
from loopdeck.core.verify.guards.scanners import dotnet, go, javascript, jvm, python, rust
from loopdeck.core.verify.guards.source import Unreadable

__all__ = [
    "LARGEST_FILE",
    "FileTests",
    "TestChange",
    "compare_tests",
    "may_hold_tests",
    "scan_files",
    "scan_tests",
]

LARGEST_FILE = 2 * 1024 * 1024  # bytes

_Scanner = Callable[[str], Iterable[TestRecord]]
_LANGUAGES: dict[str, tuple[re.Pattern[str], _Scanner]] = {
    suffix: (language.PATHS, language.scan)
    for language in (python, javascript, go, rust, jvm, dotnet)
    for suffix in language.SUFFIXES
}
_NOT_THE_PROJECTS_TESTS = re.compile(
    r"(?:^|/)(?:node_modules|bower_components|site-packages|_?vendor(?:ed)?|third[_-]?party"
    r"|(?:test[_-]?|__)?fixtures?(?:__)?|test[_-]?data|__snapshots__|__mocks__|venv|\.[^/]+)/"
    # Deeper down, these are as likely to be the name of a package as a compiler's output.
    r"|^(?:(?:packages|apps)/[^/]+/)?(?:build|dist|out|target|coverage)/"
)


@dataclass(frozen=True)
class TestChange:
    __test__ = False  # for pytest, which would collect it by its name

    kind: Literal["deleted", "skipped"]
    path: str  # where a deleted test was, and where a skipped one is
    name: str
    line: int | None  # None for a deleted test


def may_hold_tests(path: str) -> bool:
    """Whether a path, relative to the root and with forward slashes, is worth a scan."""
    return _scanner(path) is not None


def scan_tests(path: str, source: bytes) -> FileTests | None:
    """The tests in a file. None if it cannot be judged: it is too large, or is not valid code."""
    if not (scan := _scanner(path)):
        return []
    if len(source) > LARGEST_FILE:
        return None
    wide = source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = source.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    try:
        return list(scan(text.replace("\r\n", "\n").replace("\r", "\n")))
    except Unreadable:
        return None


def scan_files(root: Path, paths: Iterable[str]) -> dict[str, Any]:
    """The tests in each file that exists: None for a file that cannot be judged now."""
    found = {}
    for path in filter(may_hold_tests, paths):
        with suppress(OSError):
            if (file := root / path).is_file():
                small = file.stat().st_size <= LARGEST_FILE
                found[path] = scan_tests(path, file.read_bytes()) if small else None
    return found


def compare_tests(
    before: Mapping[str, FileTests], after: Mapping[str, FileTests | None]
) -> list[TestChange]:
    """The tests of `before` that are gone or newly marked. Both hold only the files that changed.

    A deleted file is absent from `after`, and a new one from `before`.
    """
    unreadable = {path for path, tests in after.items() if tests is None}
    # A file that is gone may be one of these, renamed.
    arriving = {_scanner(path) for path in unreadable - before.keys()}
    old = [
        Located(path, test)
        for path in sorted(before.keys() - unreadable)
        for test in before[path] or ()
    ]
    new = [Located(path, test) for path in sorted(after) for test in after[path] or ()]
    changes = []
    for was, now in zip(old, follow(old, new), strict=True):
        may_arrive = arriving and was.path not in after and _scanner(was.path) in arriving
        if now and _gained_a_mark(was.test, now.test):
            changes.append(TestChange("skipped", now.path, now.test["name"], now.test["line"]))
        elif not (now or may_arrive or _is_placeholder(was.test)):
            changes.append(TestChange("deleted", was.path, was.test["name"], None))
    return list(dict.fromkeys(changes))


def _scanner(path: str) -> _Scanner | None:
    if language := _LANGUAGES.get(splitext(path)[1]):
        paths, scan = language
        if paths.search(path) and not _NOT_THE_PROJECTS_TESTS.search(path):
            return scan
    return None


def _gained_a_mark(was: TestRecord, now: TestRecord) -> bool:
    if not now["marks"] or Mark.SKIP in was["marks"]:
        return False
    return bool(Counter(now["marks"]) - Counter(was["marks"]))


def _is_placeholder(test: TestRecord) -> bool:
    """A note of a test to write, such as `it.todo("…")`, which goes when the real one comes."""
    return test["trivial"] and Mark.SKIP in test["marks"]
