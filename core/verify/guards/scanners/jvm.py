"""Java and Kotlin: JUnit, TestNG and kotlin.test."""

import re
from collections.abc import Iterable

from loopdeck.core.verify.guards.records import Mark, TestRecord
from loopdeck.core.verify.guards.scanners import annotated
from loopdeck.core.verify.guards.source import C_COMMENT, SINGLE_QUOTED, lexer

SUFFIXES = (".java", ".kt")
PATHS = re.compile(r"(?:^|/)src/(?:test|\w+Test)/(?!resources/)")

# Kotlin's `${…}` may hold quotes. Its names in backticks are read as literals.
_STRING = r'"(?:[^"\\\n$]++|\\.|\$\{(?:[^{}"\n]++|"[^"\n]*+"){0,20}+\}|\$)*+"'
_LEX = lexer(
    "/\"'`",
    comment=C_COMMENT,
    literal=rf'"""(?s:.*?)"{{3,}}|(?!"""){_STRING}|{SINGLE_QUOTED}|`[^`\n]*+`',
    unclosed="/\\*|[\"'`]",
)


def _mark(name: str, arguments: str) -> Mark | None:
    if name in ("Disabled", "Ignore") or (
        name == "Test" and re.search(r"\benabled\s*+=\s*+false", arguments)
    ):
        return Mark.SKIP
    return Mark.SKIP_IF if re.match(r"(?:Dis|En)abled(?:If|On|For|In)", name) else None


_DIALECT = annotated.Dialect(
    lex=_LEX,
    opens=r"(?<!\w)@(?=\w)",
    scope="(?:class|interface|object)",
    test=re.compile(r"(?:Parameterized|Repeated)?Test|TestFactory|TestTemplate|Theory|Property"),
    table=re.compile(r"ParameterizedTest|\w+Source"),
    mark=_mark,
    skip_call=re.compile(r"assume(?:True|False|That|NotNull)\((?P<conditional>)|SkipException\("),
)


def scan(text: str) -> Iterable[TestRecord]:
    return annotated.scan(text, _DIALECT)
