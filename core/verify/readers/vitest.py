"""Vitest."""

import re
from collections.abc import Iterator

from loopdeck.core.verify.readers import jest_json, js_scripts
from loopdeck.core.verify.readers.directories import Directories
from loopdeck.core.verify.readers.js_errors import error_finding
from loopdeck.core.verify.readers.launch import Launch
from loopdeck.core.verify.readers.sections import sections
from loopdeck.core.verify.readers.tally import by_id, counted, id_of
from loopdeck.core.verify.report import Counts, Outcome, Output, Report

_JSON = "vitest.json"
_MOST_READ = 20_000  # of an error, which is read again for each test that shares it
_START = re.compile(r"^ RUN  v\d\S* (/.*)$", re.MULTILINE)
_SUMMARY = re.compile(r"^ Test Files  (?P<files>.*)\n +Tests  (?P<tests>.*)", re.MULTILINE)
_RULE = re.compile(r"^⎯++(?: (.+?) ⎯)?.*\n", re.MULTILINE)
_PROJECT = r"(?:\|[^|\n]+\| | \S+  )?"
_FAIL = re.compile(rf"^ FAIL  {_PROJECT}(.+)\n", re.MULTILINE)
_LISTED = re.compile(
    rf"^ ([✓×↓□]) {_PROJECT}(\S+ > .+?)(?: \d+ms)?(?: \(retry x\d+\))?$", re.MULTILINE
)
_MARKS = {"✓": Outcome.PASSED, "×": Outcome.FAILED}
_OWN_OUTPUT = re.compile(r"--(?:reporter|output-?[Ff]ile|config|root)|-[cr]\b|(?:bench|list)$")
# `--reporter` replaces the configured reporters, which may also come from an imported file.
_MAY_SET_REPORTERS = re.compile(r"""reporters|outputFile|mergeConfig|(?:from |require\()["']\.""")


def instrument(launch: Launch) -> Launch:
    arguments = js_scripts.arguments_of("vitest", launch)
    if arguments is None or any(map(_OWN_OUTPUT.match, arguments)):
        return launch
    if _MAY_SET_REPORTERS.search(js_scripts.settings_text(launch, "vite*.config.*")):
        return launch
    report = f"--outputFile.json={launch.scratch / _JSON}"
    return js_scripts.with_arguments(launch, "--reporter=default", "--reporter=json", report)


def read(output: Output) -> Report | None:
    starts = list(sections(_START, output.text))
    if not starts and not (output.scratch / _JSON).exists():
        return None
    directories = Directories(output)
    runs = [_run(text, directories.inside(start[1])) for start, text in starts]
    return jest_json.with_json(runs, output.scratch / _JSON, directories, unreached="pending")


def _run(text: str, directories: Directories) -> Report:
    if "No test files found, exiting" in text:
        return Report(counts=Counts(), names_all_tests=True)
    findings, all_loaded = [], True
    suites_failed = False
    for rule, body in sections(_RULE, text):
        if title := rule[1]:
            suites_failed = title.startswith("Failed Suites")
            if title in ("Unhandled Rejection", "Uncaught Exception", "Unhandled Error"):
                findings.append(error_finding(body, directories, 0))
        all_loaded &= not suites_failed
        for path, titles, error in _failures(body, directories):
            titles = [] if suites_failed else titles
            findings.append(jest_json.failure(path, titles, error, directories, 0))
    listed = [
        (id_of(*_named(name, directories)), _MARKS.get(mark, Outcome.SKIPPED))
        for mark, name in _LISTED.findall(text)
    ]
    tests = by_id([*listed, *((found.test, Outcome.FAILED) for found in findings if found.test)])
    if not (summary := _SUMMARY.search(text)):
        return Report(tuple(findings), tests=tests, complete=False)
    counts, ran_every_test = jest_json.summarised(summary["tests"])
    _, ran_every_file = jest_json.summarised(summary["files"])
    names_all = counts == counted(outcome for _, outcome in listed)
    complete = all_loaded and ran_every_test and ran_every_file
    return Report(tuple(findings), counts, tests, names_all, complete)


def _failures(body: str, directories: Directories) -> Iterator[tuple[str, list[str], str]]:
    """Tests that fail alike are listed together, above one error."""
    entries = list(sections(_FAIL, body))
    for heading, _ in entries:
        yield *_named(heading[1], directories), entries[-1][1][:_MOST_READ]


def _named(name: str, directories: Directories) -> tuple[str, list[str]]:
    file, *titles = name.split(" > ")
    return directories.resolve(file.partition(" [ ")[0], 0), titles
