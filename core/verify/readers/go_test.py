"""`go test`. Only with `-v` does it name or count the tests that pass."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from loopdeck.core.verify.readers.command import links
from loopdeck.core.verify.readers.directories import Directories
from loopdeck.core.verify.readers.excerpts import head, one_line, tail
from loopdeck.core.verify.readers.go_modules import package_folder
from loopdeck.core.verify.readers.launch import Launch
from loopdeck.core.verify.readers.sections import ended_by, sections
from loopdeck.core.verify.readers.tally import by_id, counted, merged
from loopdeck.core.verify.report import Finding, Outcome, Output, Report
from loopdeck.core.verify.tokens import tokenize

_PACKAGE = re.compile(
    r"^(?P<verdict>ok  |FAIL|\?   |)\t(?P<name>\S+)"
    r"(?P<note>\t(?:\d+\.\d+s|\(cached\)|\[no test files\]|\tcoverage: ).*| \[\w+ failed\])$",
    re.MULTILINE,
)
# A result need not start its line: a test may print without a final newline.
_EVENT = re.compile(
    r"(?:^=== (?P<event>RUN|CONT|NAME|PAUSE) +(?P<running>\S*)"
    r"|--- (?P<verdict>PASS|FAIL|SKIP): (?P<ended>\S+) \(\d+\.\d+s\)|^(?:PASS|FAIL))$",
    re.MULTILINE,
)
_OUTCOMES = {"PASS": Outcome.PASSED, "FAIL": Outcome.FAILED, "SKIP": Outcome.SKIPPED}
_LOGGED = re.compile(r"^ +([^\s:]+\.go):(\d+): ?", re.MULTILINE)
_TESTIFY = re.compile(r"^ +\tError: +\t(.*)", re.MULTILINE)
_PANIC = re.compile(r"^(?:panic|fatal error): .*", re.MULTILINE)
_FRAME = re.compile(r"^\t(/.+\.go):(\d+)", re.MULTILINE)
_TIMED_OUT = re.compile(r"^\t\t(\S+) \(\d\S*s\)$", re.MULTILINE)
_LOG_TIME = re.compile(r"^\d{4}/\d\d/\d\d [\d:.]+ ")
# `-C` must be the first flag, and the others already decide how much is printed.
_LEAVE_ALONE = re.compile(r"--?(?:C|v|test\.v|json)(?:=.*)?")


def instrument(launch: Launch) -> Launch:
    command = launch.command
    runs = [argv for argv in links(command) if argv[:2] == ["go", "test"]]
    if not runs or any(_LEAVE_ALONE.fullmatch(word) for argv in runs for word in argv):
        return launch
    for program, verb in reversed(list(pairwise(tokenize(command)))):
        if (program.text, verb.text) == ("go", "test"):
            command = f"{command[: verb.end]} -v{command[verb.end :]}"
    return replace(launch, command=command)


def read(output: Output) -> Report | None:
    if not (packages := list(ended_by(_PACKAGE, output.text))):
        return None
    directories = Directories(output)
    reports = [_package(ending, text, directories) for ending, text in packages]
    report = merged(reports)
    if any(part.counts is None for part in reports):
        # A part of the sum would pass for "no tests" or for "fewer tests".
        return replace(report, counts=None, names_all_tests=False)
    return report


def _package(ending: re.Match[str], text: str, directories: Directories) -> Report:
    package, failed = ending["name"], ending["verdict"] == "FAIL"
    panic = _PANIC.search(text) if failed else None
    results, said, running = _follow(text[: panic.start()] if panic else text)
    trace = text[panic.start() :] if panic else ""
    culprits = _culprits(trace, results, running) if failed else []
    outcomes = by_id([*results, *((name, Outcome.FAILED) for name in culprits)])
    blamed = [name for name, outcome in outcomes.items() if outcome is Outcome.FAILED]
    parents = {parent for name in blamed for parent in _parents(name)}
    offset = ending.start()
    crash = _crash(trace, directories) if trace else None
    crashed = dict.fromkeys(culprits, crash)
    folder = package_folder(package, directories, offset) if blamed else ""
    findings = []
    for name in blamed:
        own = "".join(said[name])
        if name not in parents or _LOGGED.search(own):
            found = crashed.get(name) or _failure(own, folder, directories, offset)
            findings.append(replace(found, test=f"{package}::{name}", name=name))
    unbuilt = ending["note"].endswith(" failed]")
    if failed and not blamed and not unbuilt:
        findings.append(crash or Finding(f"The tests of {package} fail", evidence=tail(text)))
    is_counted = (
        "=== RUN" in text or "[no test" in ending["note"] or not ending["verdict"] or unbuilt
    )
    return Report(
        tuple(findings),
        counted(outcomes.values()) if is_counted else None,
        {f"{package}::{name}": outcome for name, outcome in outcomes.items()},
        names_all_tests=is_counted,
        # A test binary that reaches its end says FAIL on a line of its own.
        complete=not failed or (not panic and not unbuilt and "\nFAIL\n" in text),
    )


def _follow(text: str) -> tuple[list[tuple[str, Outcome]], dict[str, list[str]], str]:
    """The results, what each test printed, and the test that was running at the end."""
    results = []
    said = defaultdict(list)
    running = ""
    for event, following in sections(_EVENT, text):
        said[event["running"] or event["ended"] or ""].append(following[1:])
        if event["verdict"]:
            results.append((event["ended"], _OUTCOMES[event["verdict"]]))
        running = event["running"] or ""
    return results, said, running


def _culprits(trace: str, results: list[tuple[str, Outcome]], running: str) -> list[str]:
    """The tests that ended the binary early, by a timeout, a panic or an exit."""
    if trace.startswith("panic: test timed out") and (listed := _TIMED_OUT.findall(trace)):
        return listed
    if running:
        return [running]
    # Go recovers from a panic in a test for long enough to print that test's result.
    failing = [name for name, outcome in results if outcome is Outcome.FAILED]
    return failing[-1:] if " [recovered" in trace else []


def _parents(name: str) -> Iterator[str]:
    while name := name.rpartition("/")[0]:
        yield name


def _failure(said: str, folder: str, directories: Directories, offset: int) -> Finding:
    entries = list(sections(_LOGGED, said))
    if not entries:
        return Finding(_LOG_TIME.sub("", one_line(said)) or "The test failed", evidence=tail(said))
    # `t.Log` and `t.Error` print alike, and nothing follows a `t.Fatal`.
    place, words = entries[-1]
    testify = _TESTIFY.search(words)
    path = os.path.join(folder, place[1])
    return Finding(
        one_line(testify[1] if testify else words) or "The test failed",
        *directories.first_own([(path, place[2])], offset),
        tail(said),
    )


def _crash(trace: str, directories: Directories) -> Finding:
    message = one_line(trace).partition(" [recovered")[0]
    frames = (frame for frame in _FRAME.findall(trace) if "/vendor/" not in frame[0])
    return Finding(message, *directories.first_own(frames, 0), head(trace))
