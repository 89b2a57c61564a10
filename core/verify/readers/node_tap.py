"""Node's test runner with the TAP reporter, its default off a terminal before Node 23."""

import re
from textwrap import dedent, indent

from loopdeck.core.verify.readers import node_results
from loopdeck.core.verify.readers.node_results import Result
from loopdeck.core.verify.readers.sections import ended_by, sections
from loopdeck.core.verify.report import Outcome, Output, Report

# The duration that opens each YAML block tells Node's TAP from that of other tools.
_RESULT = re.compile(
    r"^(?P<indent> *)(?P<verdict>ok|not ok) \d+(?: - (?P<title>.*))?\n(?P=indent)  ---\n"
    r"(?P<yaml>(?P=indent)  duration_ms: .*\n(?:(?P=indent)  (?!\.\.\.$).*\n|\n)*)",
    re.MULTILINE,
)
_SUMMARY = re.compile(r"^# todo \d+\n# duration_ms ", re.MULTILINE)
_KEY = re.compile(r"^(\w+):", re.MULTILINE)
_COMMENT = re.compile(r"^# (?!Subtest: )(.*)", re.MULTILINE)
_ESCAPE = re.compile(r"\\([\\#])")


def read(output: Output) -> Report | None:
    if "duration_ms" not in output.text:
        return None
    results = [
        (len(found["indent"]), _result(found, "\n".join(_COMMENT.findall(before))))
        for found, before in ended_by(_RESULT, output.text)
    ]
    if not results and not _SUMMARY.search(output.text):
        return None
    return node_results.report(output, node_results.nested(results), "#")


def _result(found: re.Match[str], printed: str) -> Result:
    title, _, directive = (found["title"] or "").partition(" # ")
    result = Result(_ESCAPE.sub(r"\1", title), Outcome.PASSED, found.start(), printed)
    if directive.startswith(("SKIP", "TODO", "EXPECTED FAILURE")):
        result.outcome = Outcome.SKIPPED
    elif found["verdict"] == "not ok":
        result.outcome = Outcome.FAILED
        fields = {key[1]: _scalar(value) for key, value in sections(_KEY, dedent(found["yaml"]))}
        if fields.get("failureType") != "subtestsFailed":
            result.error = _error(fields)
        if place := re.fullmatch(r"(.+):(\d+):\d+", fields.get("location", "")):
            result.place = place[1], place[2]
    return result


def _scalar(value: str) -> str:
    """Node quotes a value as JavaScript would, which a YAML parser would reject."""
    first, _, block = value.strip(" ").partition("\n")
    if first in ("|-", ""):
        return dedent(block).strip()
    return first[1:-1] if first[0] in "'\"`" else first


def _error(fields: dict[str, str]) -> str:
    message = ": ".join(fields[key] for key in ("name", "error") if key in fields)
    return f"{message}\n{indent(fields.get('stack', ''), '    at ')}"
