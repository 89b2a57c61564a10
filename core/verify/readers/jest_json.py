"""What Jest and Vitest share: the JSON report, the tests' ids and the closing summary."""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from loopdeck.core.verify.logs import plain_text
from loopdeck.core.verify.readers.directories import Directories
from loopdeck.core.verify.readers.excerpts import clipped
from loopdeck.core.verify.readers.js_errors import error_finding
from loopdeck.core.verify.readers.tally import by_id, counted, id_of, merged
from loopdeck.core.verify.report import Counts, Finding, Outcome, Report

_OUTCOMES = {"passed": Outcome.PASSED, "failed": Outcome.FAILED}
_AMOUNT = re.compile(r"\b(\d+) (passed|failed|skipped|todo|expected fail)")
_TOTAL = re.compile(r"\b(\d+)(?: total|\))")
SUITE_FAILED = "Test suite failed to run"


def failure(
    path: str, titles: list[str], error: str, directories: Directories, offset: int
) -> Finding:
    """The finding for a test, or with no titles for a file that did not run."""
    found = error_finding(error, directories, offset)
    if not found.path:
        found = replace(found, path=path)
    return replace(found, test=id_of(path, titles), name=titles[-1]) if titles else found


def summarised(summary: str) -> tuple[Counts, bool]:
    """The counts in `1 failed, 2 passed, 5 total`, and whether they reach the total."""
    amounts = Counter({kind: int(number) for number, kind in _AMOUNT.findall(summary)})
    total = _TOTAL.search(summary)
    skipped = amounts.total() - amounts["passed"] - amounts["failed"]
    counts = Counts(amounts["passed"], amounts["failed"], skipped)
    return counts, not total or int(total[1]) == amounts.total()


def with_json(
    runs: list[Report], path: Path, directories: Directories, *, unreached: str = ""
) -> Report | None:
    """The runs in the log, the last one completed by the JSON report if there is one.

    `unreached` is the status of a test that the tool stopped short of.
    """
    try:
        files = json.loads(path.read_bytes())["testResults"]
    except (OSError, ValueError):
        return merged(runs) if runs else None
    log = runs[-1] if runs else Report()
    # The log's account of a failure has the diff and the source, which the JSON lacks.
    logged = {found.test: found for found in log.findings}
    outside_tests = [found for found in log.findings if not found.test]
    results, findings, unloaded = [], [], []
    for file in files:
        name = directories.resolve(file["name"], 0)
        cases = [case for case in file["assertionResults"] if case["status"] != unreached]
        for case in cases:
            titles = [*filter(None, case["ancestorTitles"]), case["title"]]
            test = id_of(name, titles)
            results.append((test, _outcome(case)))
            if case["status"] == "failed":
                error = _plain("\n".join(case["failureMessages"] or ()))
                findings.append(logged.get(test) or failure(name, titles, error, directories, 0))
        if file["status"] == "failed" and all(case["status"] != "failed" for case in cases):
            error = _plain(file["message"]).replace(f"● {SUITE_FAILED}", "", 1)
            unloaded.append(failure(name, [], error, directories, 0))
    last = Report(
        (*findings, *(outside_tests or unloaded)),
        counted(outcome for _, outcome in results),
        by_id(results),
        names_all_tests=True,
        complete=log.complete and not unloaded,
    )
    return merged([*runs[:-1], last])


def _outcome(case: dict[str, Any]) -> Outcome:
    if case.get("failing") and case["status"] == "passed":  # `test.failing` expects a failure
        return Outcome.SKIPPED
    return _OUTCOMES.get(case["status"], Outcome.SKIPPED)


def _plain(text: str) -> str:
    return clipped(plain_text(text.encode(errors="replace")))
