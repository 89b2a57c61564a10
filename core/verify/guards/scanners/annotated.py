"""Languages in which an attribute before a function makes it a test: Rust, Java, Kotlin and C#."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from loopdeck.core.verify.guards.records import Mark, TestRecord, record
from loopdeck.core.verify.guards.source import Bracketed, Lexer, Scopes

Attribute = tuple[str, int, int]  # its name without a package, and the range of its arguments

_NAME = re.compile(r"(?:[\w.]++::)*+([\w.]++)\s*+")
_FUNCTION = re.compile(r"(?<!\w)(\w++|\")\s*+(?:<[^()]{0,200}>\s*+)?$")


@dataclass(frozen=True)
class Dialect:
    lex: Lexer
    opens: str  # a pattern for the start of an attribute, with its bracket if it has one
    scope: str  # a pattern for the keyword of a class or a module
    test: re.Pattern[str]  # the names of the attributes that make a test
    table: re.Pattern[str]  # and of those that give it rows
    mark: Callable[[str, str], Mark | None]  # from an attribute's name and its arguments' code
    skip_call: re.Pattern[str] | None = None


def scan(text: str, dialect: Dialect) -> Iterator[TestRecord]:
    source = Bracketed(text, dialect.lex)
    code, scopes = source.code, Scopes()
    landmark = re.compile(
        rf"(?P<attribute>{dialect.opens})|(?<![\w.:]){dialect.scope}\s++(?P<scope>\w++)"
        r"|(?P<opening>\{)|[;(]"
    )
    attributes: list[Attribute] = []
    entering: tuple[str, list[Mark]] | None = None
    at = previous = 0
    while found := landmark.search(code, at):
        previous, at = at, found.end()
        if found["attribute"]:
            at = _read_attributes(source, at, attributes)
            continue
        marks = [
            mark for name, start, end in attributes if (mark := dialect.mark(name, code[start:end]))
        ]
        if found["scope"]:
            entering = found["scope"], marks
        elif found[0] == "(":
            function = _FUNCTION.search(code, previous, found.start())
            if function and function[1] == "pub":  # pub(crate)
                continue
            if function and any(dialect.test.fullmatch(name) for name, _, _ in attributes):
                start, at = _body(source, source.after[found.start()])
                scope, inherited = scopes.at(found.start())
                rows = [span for name, *span in attributes if dialect.table.fullmatch(name)]
                spans = [(start, at), *rows]
                skips = source.skips(dialect.skip_call, start, at) if dialect.skip_call else []
                yield record(
                    "".join(source.literals(*function.span(1))) or function[1],
                    scope,
                    source.line(function.start()),
                    " ".join(code[begin:end] for begin, end in spans),
                    [literal for span in spans for literal in source.literals(*span)],
                    inherited + marks + skips,
                    table=bool(rows),
                )
        else:
            if entering and found["opening"]:
                scopes.enter(found.start(), source.after[found.start()], *entering)
            entering = None
        attributes = []


def _read_attributes(source: Bracketed, at: int, attributes: list[Attribute]) -> int:
    """Adds the attribute that starts at `at`, or all that its bracket holds. Returns their end."""
    bracket = source.after.get(at - 1)
    for start in [start for start, _ in source.items(at - 1)] if bracket else [at]:
        if name := _NAME.match(source.code, start):
            has_arguments = source.code.startswith("(", name.end())
            at = source.after[name.end()] if has_arguments else name.end()
            attributes.append((name[1].rpartition(".")[2], name.end(), at))
    return bracket or at


def _body(source: Bracketed, start: int) -> tuple[int, int]:
    """A block, or an expression that runs to a semicolon or to the next member's attribute."""
    end = source.find("{;}@", start, len(source.code))
    if end not in source.after:
        return start, end
    is_expression = "=" in source.code[start:end]
    return start if is_expression else end, source.after[end]
