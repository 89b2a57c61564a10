"""Why a JSON or TOML parser stopped, where its own message would not tell."""

import re
import unicodedata

_MARKS = {
    "```": "a Markdown code fence does not belong in the file",
    "<<<<<<<": "a merge conflict is unresolved",
    "//": "a comment in this form is not allowed",
    "/*": "a comment in this form is not allowed",
    "#": "a comment in this form is not allowed",
}


def stray_character(character: str) -> str:
    return f"U+{ord(character):04X} ({unicodedata.name(character, 'unnamed').lower()})"


def plain_cause(text: str, line: int, column: int) -> str | None:
    """What stands at a place, counted from 1, if pasting or editing often leaves it."""
    start = sum(len(above) + 1 for above in text.split("\n", line - 1)[:-1]) + column - 1
    here = text[start : start + 80]
    for mark, cause in _MARKS.items():
        if here.startswith(mark):
            return cause
    if here and unicodedata.category(here[0]) in ("Zs", "Cf", "Pi", "Pf") and here[0] != " ":
        return f"{stray_character(here[0])} should be deleted, or typed again in ASCII"
    # Python 3.13 points at the comma, and earlier versions at the bracket.
    after_comma = here.startswith(("]", "}")) and text[:start].rstrip().endswith(",")
    if after_comma or re.match(r",\s*[\]}]", here):
        return "a trailing comma is not allowed"
    return None
