"""unittest, and runners that are built on it. A test's id is `module.Class.method`."""

import re
from collections import Counter
from collections.abc import Iterator

from loopdeck.core.verify.readers import tracebacks
from loopdeck.core.verify.readers.command import links
from loopdeck.core.verify.readers.excerpts import steady, tail
from loopdeck.core.verify.readers.lookup import Lookup
from loopdeck.core.verify.readers.sections import ended_by, sections
from loopdeck.core.verify.readers.tally import by_id, counted, merged
from loopdeck.core.verify.report import Counts, Finding, Outcome, Output, Report

_RULE = "-" * 70
_TOTALS = re.compile(
    rf"{_RULE}\nRan (\d{{1,9}}) tests? in [\d.]+s\n\n(?:OK|FAILED|NO TESTS RAN)(.{{0,200}})"
)
_TEST = r"(?P<name>[\w.]{1,300}) \((?P<owner>[\w.<>-]{1,500})\)"
_FAILURE = re.compile(rf"={{70}}\n(?P<word>FAIL|ERROR|UNEXPECTED SUCCESS): {_TEST}.*")
# Before Python 3.11, a test with failed subtests does not end its line.
_STARTED = re.compile(rf"(?:^|(?<= \.\.\. )){_TEST}(?:\n.{{0,500}}?)?? \.\.\.(?= |$)", re.MULTILINE)
_SKIPPED = re.compile(r"""(?:skipped ['"].{0,1000}['"]|expected failure)$""", re.MULTILINE)
_UNEXPECTED = "passed, but is marked as an expected failure"
# Failures of these stand for tests that were never reached.
_NOT_A_TEST = re.compile(r"unittest\.loader\.|\.(?:setUp|tearDown)(?:Class|Module)$")


def read(output: Output) -> Report | None:
    lookup = Lookup(output)
    words = {word for argv in links(output.command) for word in argv}
    fails_fast = "--failfast" in words or ("unittest" in words and "-f" in words)
    reports = [
        _run(text, totals, lookup, fails_fast=fails_fast)
        for totals, text in ended_by(_TOTALS, output.text)
    ]
    return merged(reports) if reports else None


def _run(text: str, totals: re.Match[str], lookup: Lookup, *, fails_fast: bool) -> Report:
    said = Counter({word: int(n) for word, n in re.findall(r"(\w[\w ]*)=(\d{1,9})", totals[2])})
    ran, skipped = int(totals[1]), said["skipped"] + said["expected failures"]
    failures = [
        (_id(title), _finding(title, body, lookup)) for title, body in sections(_FAILURE, text)
    ]
    listed = _listed(_FAILURE.split(text, maxsplit=1)[0], any_skipped=bool(skipped))
    results = by_id([*listed, *((test, Outcome.FAILED) for test, _ in failures)])
    tests = {test: outcome for test, outcome in results.items() if not _NOT_A_TEST.search(test)}
    # The totals count subtests, and count a file that could not be imported as a test.
    started = [test for test in results if test in tests or test.startswith("unittest.")]
    counts = counted(results.values())
    if len(started) < ran:
        failed = sum(results[test] is Outcome.FAILED for test in started)
        hidden = said["unexpected successes"] if "UNEXPECTED SUCCESS" not in text else 0
        failed_in_all = counts.failed + hidden or said["failures"] + said["errors"]
        counts = Counts(max(ran - failed - hidden - skipped, 0), failed_in_all, skipped)
    findings = [finding for _, finding in failures]
    explained = {test for test, _ in failures}
    findings += (
        Finding(_UNEXPECTED, test=test, name=test.rpartition(".")[2])
        for test, outcome in tests.items()
        if outcome is Outcome.FAILED and test not in explained
    )
    complete = all(finding.test for finding in findings) and not (fails_fast and findings)
    return Report(tuple(findings), counts, tests, len(started) >= ran, complete)


def _id(found: re.Match[str]) -> str:
    """The brackets end with the method's name since Python 3.11."""
    name, owner = found["name"], found["owner"]
    return owner if owner == name or owner.endswith(f".{name}") else f"{owner}.{name}"


def _listed(text: str, *, any_skipped: bool) -> Iterator[tuple[str, Outcome]]:
    """The tests that `-v` names. Their own output may come before `ok`, so that is not sought."""
    for found, rest in sections(_STARTED, text if " ..." in text else ""):
        if rest.startswith(" unexpected success"):
            yield _id(found), Outcome.FAILED
        else:
            is_skipped = any_skipped and _SKIPPED.search(
                rest.partition(f"\n  {found['name']} (")[0]
            )
            yield _id(found), Outcome.SKIPPED if is_skipped else Outcome.PASSED


def _finding(title: re.Match[str], body: str, lookup: Lookup) -> Finding:
    test = "" if _NOT_A_TEST.search(_id(title)) else _id(title)
    details = body.partition(_RULE)[2]
    path, line = lookup.first(tracebacks.frames(details))
    is_unexpected = title["word"] == "UNEXPECTED SUCCESS"
    heading = title[0].partition("\n")[2][:300]  # with a subtest's parameters
    return Finding(
        message=_UNEXPECTED if is_unexpected else steady(tracebacks.exception(details)) or "failed",
        path=path,
        line=line,
        evidence=f"{heading}\n{tail(details, 1690)}".rstrip(),
        test=test,
        name=title["name"] if test else "",
    )
