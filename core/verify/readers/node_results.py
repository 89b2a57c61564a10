"""The results of Node's test runner as a report, whichever reporter printed them."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from loopdeck.core.verify.readers.directories import Directories
from loopdeck.core.verify.readers.js_errors import error_finding
from loopdeck.core.verify.readers.node_files import Titles, files_of
from loopdeck.core.verify.readers.tally import Namesakes, counted, id_of
from loopdeck.core.verify.report import Counts, Finding, Outcome, Output, Report

_SCRIPT = re.compile(r"(?=/|.*(?:test|spec)).*\.[cm]?[jt]sx?")
_THROWN = re.compile(r"^\w*Error\b.*", re.MULTILINE)
_THROWN_AT = re.compile(r"^(?:file://)?(/.+):(\d+)$", re.MULTILINE)
_CANCELLED = "test did not finish before its parent"


@dataclass
class Result:
    """A test, a suite, or a file that reported no tests."""

    name: str
    outcome: Outcome
    offset: int  # in the log
    printed: str = ""  # since the result before it
    error: str = ""  # empty if it failed only through its children
    place: tuple[str, str] = ("", "0")
    children: list["Result"] = field(default_factory=list)


def nested(results: list[tuple[int, Result]]) -> list[Result]:
    """A tree from `(depth, result)`. Both reporters give a result after those of its children."""
    waiting: list[tuple[int, Result]] = []
    for depth, result in results:
        while waiting and waiting[-1][0] > depth:
            result.children.append(waiting.pop()[1])
        result.children.reverse()
        waiting.append((depth, result))
    return [result for _, result in waiting]


def report(output: Output, results: list[Result], sign: str) -> Report:
    """`sign` starts each line of the reporter's summary."""
    directories, namesakes = Directories(output), Namesakes()
    totals: Counter[str] = Counter()
    summary_end = -1
    pattern = rf"(?m)^{sign} (pass|fail|cancelled|skipped|todo) (\d+)$"
    for line in re.finditer(pattern, output.text):
        totals[line[1]] += int(line[2])
        summary_end = line.end()
    finished = summary_end > (results[-1].offset if results else 0)
    complete = finished and not totals["cancelled"]
    tests, findings = {}, []
    walks = [list(_walk(top, (), parent_threw=False)) for top in results]
    files = files_of([[titles for titles, _, _ in walk] for walk in walks], output)
    for top, walk, file in zip(results, walks, files, strict=True):
        if _is_file(top, directories):
            # Node counts a file as a test of its own, which passes if the file holds none.
            totals["fail" if top.outcome is Outcome.FAILED else "pass"] -= 1
            if top.outcome is Outcome.FAILED:
                findings.append(_unloaded(top, directories))
                complete = False
            continue
        for titles, result, is_explained in walk:
            test = namesakes.unique(id_of(file, titles))
            tests[test] = result.outcome
            if result.outcome is Outcome.FAILED and not is_explained:
                found = error_finding(result.error, directories, result.offset, result.place)
                findings.append(replace(found, test=test, name=result.name))
                # A suite that throws while it is being defined loses the tests inside it.
                complete &= "SuiteContext.<anonymous>" not in result.error
    counts = Counts(
        max(totals["pass"], 0),
        max(totals["fail"] + totals["cancelled"], 0),
        totals["skipped"] + totals["todo"],
    )
    counts = counts if finished else counted(tests.values())
    return Report(tuple(findings), counts, tests, names_all_tests=True, complete=complete)


def _walk(
    result: Result, around: Titles, *, parent_threw: bool
) -> Iterator[tuple[Titles, Result, bool]]:
    """Each result's titles, and whether another result explains its failure."""
    cancelled = parent_threw and _CANCELLED in result.error
    titles = (*around, result.name)
    yield titles, result, cancelled or bool(result.children and not result.error)
    for child in result.children:
        yield from _walk(child, titles, parent_threw=bool(result.error))


def _is_file(result: Result, directories: Directories) -> bool:
    if result.children or not _SCRIPT.fullmatch(result.name):
        return False
    return bool(directories.first_own([(result.name, "0")], result.offset)[0])


def _unloaded(file: Result, directories: Directories) -> Finding:
    thrown = _THROWN.search(file.printed)
    error = file.printed[thrown.start() :] if thrown else f"{file.error}\n{file.printed}"
    # A syntax error has no frame in the project, only a `path:line` above it.
    places = _THROWN_AT.findall(file.printed) or [(file.name, "0")]
    found = error_finding(error, directories, file.offset, places[0])
    return replace(found, path=found.path or directories.resolve(file.name, file.offset))
