"""Jest."""

import re
from collections.abc import Iterator
from textwrap import dedent

from loopdeck.core.verify.readers import jest_json, js_scripts
from loopdeck.core.verify.readers.directories import Directories
from loopdeck.core.verify.readers.launch import Launch
from loopdeck.core.verify.readers.sections import ended_by, sections
from loopdeck.core.verify.readers.tally import by_id, counted, id_of
from loopdeck.core.verify.report import Counts, Outcome, Output, Report

_JSON = "jest.json"
_END = re.compile(
    r"^(?:Test Suites: (?P<files>.*)\nTests: +(?P<tests>.*)|No tests found, exiting with code \d)",
    re.MULTILINE,
)
_FILE = re.compile(
    r"^ ?(?:PASS|FAIL) +(\S.{0,500}?\.\w+)(?: \([\d.]+ ?(?:m?s|MB)\b.*\))?$", re.MULTILINE
)
_FAILURE = re.compile(r"^  ● (.+)\n((?:\n|    .*\n)*)", re.MULTILINE)
_LISTED = re.compile(r"((?:  )+)(?:([✓✕]|○ skipped|✎ todo) )?(\S.*?)(?: \(\d+ m?s\))?")
_MARKS = {"✓": Outcome.PASSED, "✕": Outcome.FAILED}


def instrument(launch: Launch) -> Launch:
    arguments = js_scripts.arguments_of("jest", launch)
    if arguments is None or re.search(r"--(json|output-?[Ff]ile)", " ".join(arguments)):
        return launch
    settings = js_scripts.settings_text(launch, "package.json", "jest.config.*")
    # In Jest 29, `--json` turns the coverage table off.
    if re.search(r"(?i)coverage", " ".join(arguments)) or re.search(r"collectCoverage\b", settings):
        is_chosen = any("verbose" in word for word in arguments)
        return launch if is_chosen else js_scripts.with_arguments(launch, "--verbose")
    return js_scripts.with_arguments(launch, "--json", f"--outputFile={launch.scratch / _JSON}")


def read(output: Output) -> Report | None:
    endings = list(ended_by(_END, output.text))
    if not endings and not (output.scratch / _JSON).exists():
        return None
    directories = Directories(output)
    runs = [_run(text, ending, directories) for ending, text in endings]
    return jest_json.with_json(runs, output.scratch / _JSON, directories)


def _run(text: str, ending: re.Match[str], directories: Directories) -> Report:
    if not ending["tests"]:
        return Report(counts=Counts(), names_all_tests=True)
    offset = ending.start()
    findings, listed = [], []
    for file, body in sections(_FILE, text.partition("\nSummary of all failing tests\n")[0]):
        path = _path(file[1], directories, offset)
        listed += [(id_of(path, titles), outcome) for titles, outcome in _listed(body)]
        for title, error in _FAILURE.findall(body):
            if title != "Console" and "FAIL" in file[0][:5]:
                titles = [] if title == jest_json.SUITE_FAILED else title.split(" › ")
                findings.append(jest_json.failure(path, titles, dedent(error), directories, offset))
    counts, _ = jest_json.summarised(ending["tests"])
    _, ran_every_file = jest_json.summarised(ending["files"])
    return Report(
        tuple(findings),
        counts,
        by_id([*listed, *((found.test, Outcome.FAILED) for found in findings if found.test)]),
        names_all_tests=counts == counted(outcome for _, outcome in listed),
        complete=ran_every_file and all(found.test for found in findings),
    )


def _path(heading: str, directories: Directories, offset: int) -> str:
    """The file in a heading, where a project's display name may come first."""
    words = heading.split(" ")
    tails = ((" ".join(words[start:]), "0") for start in range(len(words)))
    return directories.first_own(tails, offset)[0] or directories.resolve(heading, offset)


def _listed(body: str) -> Iterator[tuple[list[str], Outcome]]:
    """The tests in the tree that `--verbose` prints under a file's heading."""
    suites: list[str] = []
    for line in body.partition("\n\n")[0].split("\n")[1:]:
        if not (entry := _LISTED.fullmatch(line)):
            return
        indent, mark, title = entry.groups()
        del suites[len(indent) // 2 - 1 :]
        if mark:
            yield [*suites, title], _MARKS.get(mark, Outcome.SKIPPED)
        else:
            suites.append(title)
