"""The comments, literals and object literals of JavaScript and TypeScript."""

import re
from collections.abc import Iterator

from loopdeck.core.verify.guards.source import SINGLE_QUOTED, STRING, Bracketed, Span, Unreadable

# In the text of JSX, an address is no comment and an apostrophe opens no string.
_TOKENS = (
    r"(?P<comment>(?<!http:)(?<!https:)//[^\n]*+|/\*(?s:.*?)\*/)|(?P<unclosed>/\*)"
    rf"|(?P<string>{STRING}|(?<!\w){SINGLE_QUOTED})|\\.|//|(?P<quote>[\"'])|[/`{{}}]"
)
_IN_CODE = re.compile(rf"(?=[/\"'`\\])(?:{_TOKENS})")
_IN_PLACEHOLDER = re.compile(_TOKENS)
_TEMPLATE_TEXT = re.compile(r"(?:[^`\\$]++|\\(?s:.)|\$(?!\{))*+(`|\$\{)")
_REGEX = re.compile(r"/(?:[^/\\\[\n]++|\\.|\[(?:[^\]\\\n]++|\\.)*+\])++/")
_EXPECTS_VALUE = re.compile(r"(?:^|[(,=:\[!&|?{;*%]|=>|\b(?:return|typeof|case|await|throw))\Z")
_KEY = re.compile(r"(\w++|\")\s*+:?\s*+")


def read(text: str) -> Bracketed:
    return Bracketed(text, _lex)


def properties(source: Bracketed, opening: int) -> dict[str, tuple[int, int]]:
    """The range of each value in the object literal at `opening`. Empty for anything else."""
    if not source.code.startswith("{", opening):
        return {}
    return {
        "".join(source.literals(*key.span(1))) or key[1]: (key.end(), end)
        for start, end in source.items(opening)
        if (key := _KEY.match(source.code, start, end))
    }


def _lex(text: str) -> Iterator[Span]:
    """A template is one literal, with all that its placeholders hold."""
    has_markup = "</" in text or "/>" in text
    braces: list[bool] = []  # those open inside a template, and whether each is a placeholder's
    at = template = 0
    last = ""  # the end of the code so far, which tells a regular expression from a division
    while token := (_IN_PLACEHOLDER if braces else _IN_CODE).search(text, at):
        last = text[at : token.start()].rstrip()[-8:] or last
        start, at, kind = token.start(), token.end(), token.lastgroup
        if kind == "unclosed" or (kind == "quote" and not has_markup):
            raise Unreadable
        if token[0] == "/" and _EXPECTS_VALUE.search(last):
            at, kind = _end(_REGEX, text, start), "string"
        if kind != "comment":
            last = text[at - 1]
        if kind in ("comment", "string"):
            if not braces:
                yield start, at, kind == "string"
        elif token[0] == "{":
            braces.append(False)
        elif token[0] == "`" or (token[0] == "}" and braces.pop()):
            if token[0] == "`" and not braces:
                template = start
            at = _end(_TEMPLATE_TEXT, text, at)
            last = text[at - 1]
            if last == "{":
                braces.append(True)
            elif not braces:
                yield template, at, True
    if braces:
        raise Unreadable


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    if not (match := pattern.match(text, at)):
        raise Unreadable
    return match.end()
