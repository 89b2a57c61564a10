"""Any JUnit XML that this run wrote. A test's id is `CLASS::NAME`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.readers import tracebacks
from loopdeck.core.verify.readers.command import named_paths
from loopdeck.core.verify.readers.excerpts import head, steady
from loopdeck.core.verify.readers.junit_xml import Case, read_cases
from loopdeck.core.verify.readers.lookup import Lookup
from loopdeck.core.verify.readers.tally import by_id, counted, merged
from loopdeck.core.verify.report import Finding, Outcome, Output, Report

_OF_MODULES = ("target/surefire-reports", "target/failsafe-reports", "build/test-results/*")
_USUAL = (
    *(f"{'*/' * depth}{folder}/*.xml" for depth in range(3) for folder in _OF_MODULES),
    "junit*.xml",
    "report.xml",
    "test-results.xml",
    "test-results/*.xml",
    "test-reports/*.xml",
    "reports/junit*.xml",
    "target/nextest/*/junit.xml",
)
_MODULES_LEFT = "you can resume the build with the command"  # says Maven
_CLOCK_TICK = 0.02  # seconds by which a file's time can lag the clock
_JVM_FRAME = re.compile(
    r"^[ \t]+at (?:[^\s/(]*/){0,2}([\w.$]+)\.[^.(\n]+\(([\w$-]+\.\w+):(\d{1,9})\)", re.MULTILINE
)
_JVM_LANGUAGES = {"java": "java", "kt": "kotlin", "scala": "scala", "groovy": "groovy"}
_PLACE = re.compile(r"(?<![\w./@-])([\w./@-]{1,500}):(\d{1,9})")


def read(output: Output) -> Report | None:
    # The type check and the lint run beside the tests, and would see their reports appear.
    if output.gate not in (Gate.TESTS, Gate.BUILD):
        return None
    lookup = Lookup(output)
    reports = [
        _report(cases, _module(file), lookup)
        for file in _fresh_files(output)
        if (cases := read_cases(file)) is not None
    ]
    if not reports:
        return None
    return replace(merged(reports), complete=_MODULES_LEFT not in output.text)


def _fresh_files(output: Output) -> Iterator[Path]:
    named = named_paths(output.command, output.root)
    files = {path for path in named if path.suffix == ".xml"}
    folders = [path for path in named if path.is_dir() and path.is_relative_to(output.root)]
    files.update(file for folder in folders for file in folder.glob("*.xml"))
    for folder in {output.root, *folders}:
        files.update(file for pattern in _USUAL for file in folder.glob(pattern))
    for file in sorted(files):
        with suppress(OSError):
            if file.is_file() and file.stat().st_mtime >= output.started - _CLOCK_TICK:
                yield file


def _module(report: Path) -> Path:
    """The folder that holds `src`, beside the `target` or `build` that the report is in."""
    return next((top.parent for top in report.parents if top.name in ("target", "build")), Path())


def _report(cases: list[Case], module: Path, lookup: Lookup) -> Report:
    named = [(_id(case), case) for case in cases]
    return Report(
        findings=tuple(
            _finding(test, case, module, lookup)
            for test, case in named
            if case.outcome is Outcome.FAILED
        ),
        counts=counted(case.outcome for case in cases),
        tests=by_id((test, case.outcome) for test, case in named),
        names_all_tests=True,
    )


def _id(case: Case) -> str:
    return "::".join(filter(None, [case.classname or "::".join(case.suites), case.name]))


def _finding(test: str, case: Case, module: Path, lookup: Lookup) -> Finding:
    path, line = lookup.first(_frames(case.details, module))
    if not path:
        stem = case.classname.partition("$")[0].replace(".", "/")
        sources = (file for end in _JVM_LANGUAGES for file in _sources(module, f"{stem}.{end}"))
        path = next(filter(None, map(lookup.own, [case.file, *sources])), "")
        line = case.line if path else None
    # A stack's first line has both the exception's type and its message.
    is_stack = case.kind and case.details.startswith(case.kind)
    message = steady(case.details if is_stack else case.message or case.details) or "failed"
    return Finding(message, path, line, head(case.details or case.message), "", test, case.name)


def _frames(details: str, module: Path) -> Iterator[tuple[str, str]]:
    """Deepest first: the JVM lists causes last, and the top of each stack first."""
    for stack in reversed(details.split("\nCaused by: ")):
        for owner, file, line in _JVM_FRAME.findall(stack):
            package = owner.split(".")[:-1]
            yield from ((source, line) for source in _sources(module, "/".join([*package, file])))
    if details.startswith("Traceback"):
        yield from tracebacks.frames(details)
    yield from _PLACE.findall(details)


def _sources(module: Path, file: str) -> Iterator[str]:
    for language in {_JVM_LANGUAGES.get(file.rpartition(".")[2], "java"), "java"}:
        for kind in ("main", "test"):
            yield f"{module}/src/{kind}/{language}/{file}"
