"""C#: xUnit, NUnit and MSTest."""

import re
from collections.abc import Iterable

from loopdeck.core.verify.guards.records import Mark, TestRecord
from loopdeck.core.verify.guards.scanners import annotated
from loopdeck.core.verify.guards.source import C_COMMENT, SINGLE_QUOTED, STRING, lexer

SUFFIXES = (".cs",)
PATHS = re.compile(r"(?:Tests?|Specs?|Facts)\.cs$|(?:^|[/.])(?:tests?|[A-Za-z]{0,20}Tests?)/")

_RAW = r'(?P<quotes>"{3,9}+)(?s:.*?)(?P=quotes)'
_VERBATIM = r'@\$?"(?:[^"]++|"")*+"'
_INTERPOLATED = r'\$"(?!"")(?:[^"\\\n{]++|\\.|\{\{|\{(?:[^{}"\n]++|"[^"\n]*+")*+\})*+"'
_LEX = lexer(
    "/\"'@$#",
    comment=C_COMMENT + r"|#[^\n]*+",
    literal=f'{_RAW}|{_VERBATIM}|{_INTERPOLATED}|(?!"""){STRING}|{SINGLE_QUOTED}',
    unclosed='/\\*|["\']|@\\$?"',
)
_TEST = re.compile(
    r"(?:\w*Fact|\w*Theory|Test|TestCase|TestCaseSource|\w*TestMethod)(?:Attribute)?"
)


def _mark(name: str, arguments: str) -> Mark | None:
    if name.removesuffix("Attribute") in ("Ignore", "Explicit"):
        return Mark.SKIP
    # On a `TestCase`, these are about one row, which may be new.
    about_all = name == "TestFixture" or (name != "TestCase" and _TEST.fullmatch(name))
    if about_all and re.search(r"\b(?:Skip|Ignore)\s*+=\s*+(?!null\b)", arguments):
        return Mark.SKIP
    return None


_DIALECT = annotated.Dialect(
    lex=_LEX,
    opens=r"(?<![\w)])\[",
    scope="class",
    test=_TEST,
    table=re.compile(r"(?:Inline|Member|Class|Dynamic)Data|DataRow|TestCase(?:Source)?"),
    mark=_mark,
    skip_call=re.compile(
        r"Assert\.(?:Ignore|Inconclusive|Skip)\("
        r"|(?:Skip\.If(?:Not)?|Assert\.Skip(?:When|Unless))\((?P<conditional>)"
    ),
)


def scan(text: str) -> Iterable[TestRecord]:
    return annotated.scan(text, _DIALECT)
