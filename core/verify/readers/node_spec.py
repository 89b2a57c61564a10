"""Node's test runner with the spec reporter, its default since Node 23."""

import re
from collections import defaultdict, deque
from textwrap import dedent

from loopdeck.core.verify.readers import node_results
from loopdeck.core.verify.readers.node_results import Result
from loopdeck.core.verify.readers.sections import ended_by
from loopdeck.core.verify.report import Outcome, Output, Report

_IS_SPEC = re.compile(r"^(?:ℹ duration_ms |[✔✖] .* \(\d+\.\d+ms\)$)", re.MULTILINE)
_LINE = re.compile(
    r"^(?:test at (?P<path>.+):(?P<line>\d+):\d+\n)?(?P<indent> *)(?P<mark>[▶✔✖﹣⚠]) (?P<title>.*)"
    r"(?(path)(?P<error>(?:\n  .*|\n$)*))",
    re.MULTILINE,
)
_DURATION = re.compile(r" \([\d.]+ms\)(?= # |$)")
_CODE = re.compile(r"^(\w+) \[\w+\]:")


def read(output: Output) -> Report | None:
    if not _IS_SPEC.search(output.text):
        return None
    results: list[tuple[int, Result]] = []
    # Errors come at the end, under "failing tests", in order but without their suites' names.
    unexplained: dict[str, deque[Result]] = defaultdict(deque)
    for line, printed in ended_by(_LINE, output.text):
        if line["path"]:
            if waiting := unexplained[line["title"]]:
                result = waiting.popleft()
                result.error = _CODE.sub(r"\1:", dedent(line["error"]).strip())
                result.place = line["path"], line["line"]
                if result.outcome is Outcome.PASSED:
                    result.outcome = Outcome.FAILED
        elif found := _result(line, printed):
            depth = len(line["indent"])
            if line["mark"] == "▶" and _has_failed_child(results, depth):
                found.outcome = Outcome.FAILED
            results.append((depth, found))
            unexplained[line["title"]].append(found)
    return node_results.report(output, node_results.nested(results), "ℹ")


def _result(line: re.Match[str], printed: str) -> Result | None:
    name, *rest = _DURATION.split(line["title"], maxsplit=1)
    # Only a test that never started lacks a duration, and it is inside a suite.
    if not rest and (line["mark"] == "▶" or not line["indent"]):
        return None
    if line["mark"] in "﹣⚠" or any(rest):
        outcome = Outcome.SKIPPED
    else:
        outcome = Outcome.FAILED if line["mark"] == "✖" else Outcome.PASSED
    return Result(name, outcome, line.start(), printed)


def _has_failed_child(results: list[tuple[int, Result]], depth: int) -> bool:
    """Node 18 closes a suite with `▶` whatever its outcome."""
    for child_depth, child in reversed(results):
        if child_depth <= depth:
            break
        if child.outcome is Outcome.FAILED:
            return True
    return False
