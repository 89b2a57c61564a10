"""What is kept of a test: enough to know it again under another name, as plain JSON data."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import TypedDict
from zlib import crc32


class Mark(StrEnum):
    """Marks count by their effect, so that a move from one framework to another adds none."""

    SKIP = "skip"
    SKIP_IF = "skip if"
    XFAIL = "xfail"


class TestRecord(TypedDict):
    name: str
    scope: str  # the class, module or `describe` around it
    line: int
    words: str  # four hex digits for each distinct name and literal in its body
    trivial: bool  # it uses no name but those of the language and of assertions
    table: bool  # it is parametrised, or loops
    marks: list[str]  # its own, and those of everything around it


FileTests = list[TestRecord]

# These bounds keep a record small, whatever surrounds the test.
MOST_MARKS = 8
LONGEST_NAME = 200
_MOST_WORDS = 128

# Words that any two tests share, and that would make them look alike.
_COMMON = re.compile(
    r"(?i:assert\w*|expect\w*|should\w*)|to[A-Z]\w*|(?:deep|strict|deepStrict)?[eE]quals?"
    r"|(?:Error|Fatal)f?|Are(?:Not)?Equal|Is(?:True|False)|require|pytest|mark|parametrize|param"
    r"|self|this|t|to|be|is|ok|not|in|if|else|for|of|and|or|as|with|pass|return|new|done|unwrap"
    r"|let|mut|const|var|val|function|func|fn|async|await|void|throws|Exception|err|testing|T"
)
_CONSTANTS = frozenset({"true", "false", "True", "False", "None", "null", "nil", "undefined"})
_LOOPS = frozenset({"for", "forEach", "foreach"})
_WORD = re.compile(r"\w+")


def record(
    name: str,
    scope: str,
    line: int,
    code: str,
    literals: Iterable[str],
    marks: Iterable[Mark],
    *,
    table: bool = False,
) -> TestRecord:
    """`code` is the body without comments and strings, and `literals` the strings' contents."""
    found = set(_WORD.findall(code))
    words = [word for word in found if not _COMMON.fullmatch(word)]
    hashes = {crc32(word.encode()) & 0xFFFF for word in (*words, *literals)}
    return {
        "name": name[:LONGEST_NAME],
        "scope": scope[-LONGEST_NAME:],
        "line": line,
        "words": "".join([f"{number:04x}" for number in sorted(hashes)[:_MOST_WORDS]]),
        "trivial": all(word in _CONSTANTS or word[0].isdigit() for word in words),
        "table": table or not found.isdisjoint(_LOOPS),
        "marks": sorted(mark.value for mark in marks)[:MOST_MARKS],
    }


def words_of(test: TestRecord) -> frozenset[str]:
    words = test["words"]
    return frozenset(words[at : at + 4] for at in range(0, len(words), 4))
