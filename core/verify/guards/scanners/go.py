"""Go's `testing`, and testify's suites."""

import re
from collections.abc import Iterator

from loopdeck.core.verify.guards.records import Mark, TestRecord, record
from loopdeck.core.verify.guards.source import C_COMMENT, SINGLE_QUOTED, STRING, Bracketed, lexer

SUFFIXES = (".go",)
PATHS = re.compile(r"(?:^|/)[^/_.][^/]*_test\.go$")

_LEX = lexer(
    "/\"'`", comment=C_COMMENT, literal=f"{STRING}|{SINGLE_QUOTED}|`[^`]*+`", unclosed="/\\*|[\"'`]"
)
_TEST = re.compile(
    r"\bfunc\s++(?:\((?P<receiver>[^()]*+)\)\s*+)?(?P<name>(?:Test|Fuzz)(?![a-z]|Main\b)\w*+)\s*+"
    r"\(\s*+(?:(?P<t>\w++)\s*+\*\s*+\w++\.[TF]\s*+,?\s*+)?\)\s*+\{"
)
_SKIP = re.compile(r"(?:\b(?:t|tt|tb|f)|\.T\(\))\.Skipf?\(|\.SkipNow\(")
_CONSTRAINT = re.compile(r"^//(?:go:build| \+build) (.*)", re.MULTILINE)


def scan(text: str) -> Iterator[TestRecord]:
    source = Bracketed(text, _LEX)
    marks = []
    if constraint := _CONSTRAINT.search(text, 0, source.skip_space(0)):
        marks.append(Mark.SKIP if constraint[1].strip() == "ignore" else Mark.SKIP_IF)
    end = 0
    while test := _TEST.search(source.code, end):
        start, end = test.end(), source.after[test.end() - 1]
        if test["t"] or test["receiver"]:
            yield record(
                test["name"],
                (test["receiver"] or "").rpartition(" ")[2].lstrip("*"),
                source.line(test.start()),
                source.code[start:end],
                source.literals(start, end),
                marks + source.skips(_SKIP, start, end),
            )
