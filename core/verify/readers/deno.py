"""`deno test`, and the type check that comes before it."""

import re
from collections.abc import Iterator
from dataclasses import replace

from loopdeck.core.verify.readers.diagnostics import diagnosed
from loopdeck.core.verify.readers.directories import Directories
from loopdeck.core.verify.readers.js_errors import error_finding
from loopdeck.core.verify.readers.sections import sections
from loopdeck.core.verify.readers.tally import by_id, counted, id_of
from loopdeck.core.verify.report import Counts, Finding, Outcome, Output, Report

_FILE = re.compile(r"^running (\d+) tests? from (.+)$", re.MULTILINE)
_TEST = re.compile(r"^( *)(\S.*?) \.\.\.(?: (ok|FAILED|ignored|cancelled)\b.*)?$", re.MULTILINE)
_PARALLEL = re.compile(
    r"^(\.\S{1,500}) => (.+) \.\.\. (ok|FAILED|ignored|cancelled)\b", re.MULTILINE
)
_OUTCOMES = {"ok": Outcome.PASSED, "FAILED": Outcome.FAILED}
_ERROR = re.compile(
    r"^(?:(?P<name>.{1,1000}) => (?P<path>\S+):(?P<line>\d+):\d+|(?P<file>\S+) \(uncaught error\))"
    r"\nerror: (?:\(in promise\) )?|^ FAILURES ?$",
    re.MULTILINE,
)
_SUMMARY = re.compile(r"^(?:ok|FAILED) \| \d+ passed", re.MULTILINE)
_TYPE_ERROR = re.compile(r"^(?:error: )?(TS\d+) \[ERROR\]: (.*(?:\n.+)*)", re.MULTILINE)


def read(output: Output) -> Report | None:
    text = output.text
    if " [ERROR]: " in text and not _FILE.search(text):
        directories = Directories(output)
        findings = [
            replace(error_finding(error[2], directories, error.start()), code=error[1])
            for error in _TYPE_ERROR.finditer(text)
        ]
        return diagnosed(output, findings, complete=True)
    if "error: No test modules found" in text:
        return Report(counts=Counts(), names_all_tests=True)
    finished = bool(_SUMMARY.search(text))
    if not finished and not _FILE.search(text):
        return None
    directories = Directories(output)
    results = list(_results(text, directories))
    findings = list(_findings(text, directories))
    announced = sum(int(number) for number, _ in _FILE.findall(text))
    reached = sum(len(names) == 1 for _, names, _ in results)
    named = [(id_of(path, names), outcome) for path, names, outcome in results]
    return Report(
        tuple(findings),
        # The dot reporter names no tests, and no count is better than a false zero.
        counted(outcome for _, outcome in named) if named or "| 0 passed" in text else None,
        by_id([*named, *((found.test, Outcome.FAILED) for found in findings if found.test)]),
        names_all_tests=bool(named) or "| 0 passed" in text,
        complete=finished and reached >= announced and all(found.test for found in findings),
    )


def _results(text: str, directories: Directories) -> Iterator[tuple[str, list[str], Outcome]]:
    for test in _PARALLEL.finditer(text):
        path = directories.resolve(test[1], test.start())
        yield path, test[2].split(" ... "), _OUTCOMES.get(test[3], Outcome.SKIPPED)
    for file, body in sections(_FILE, text):
        path = directories.resolve(file[2], file.start())
        names: list[str] = []
        for indent, name, verdict in _TEST.findall(body.partition("\n ERRORS")[0]):
            names[len(indent) // 2 :] = [name]
            if verdict:
                yield path, [*names], _OUTCOMES.get(verdict, Outcome.SKIPPED)


def _findings(text: str, directories: Directories) -> Iterator[Finding]:
    for heading, error in sections(_ERROR, text):
        offset = heading.start()
        if heading["file"]:
            yield error_finding(error, directories, offset, (heading["file"], "0"))
        elif heading["name"]:
            found = error_finding(error, directories, offset, (heading["path"], heading["line"]))
            names = heading["name"].split(" ... ")
            test = id_of(directories.resolve(heading["path"], offset), names)
            yield replace(found, test=test, name=names[-1])
