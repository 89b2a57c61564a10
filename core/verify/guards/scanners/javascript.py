"""jest, vitest, mocha, jasmine, node:test, ava, tap, Playwright and Deno."""

import re
from dataclasses import dataclass, field

from loopdeck.core.verify.guards.records import MOST_MARKS, Mark, TestRecord, record
from loopdeck.core.verify.guards.scanners.ecmascript import properties, read
from loopdeck.core.verify.guards.source import Bracketed, Scopes

SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
PATHS = re.compile(
    r"(?:^|[/._-])(?:test|spec)\.\w+$|(?:^|/)(?:test-[^/]*$|(?:__tests__|tests?|spec)/)"
)

_CALLEE = re.compile(
    r"(?=[DQtxfidcs])(?<![\w.$])(?:(?:Deno|QUnit|tap|t)\.)?(?P<prefix>[xf]?)"
    r"(?:it|test|specify|(?P<group>describe|context|suite))\b"
)
_MODIFIER = re.compile(r"\s*+\.\s*+(\w++)(?:<[^()]{0,200}>)?")
_MARKS = {
    **dict.fromkeys(("skip", "todo", "ignore", "fixme"), Mark.SKIP),
    **dict.fromkeys(("skipIf", "runIf", "todoIf", "if"), Mark.SKIP_IF),
    **dict.fromkeys(("failing", "fails", "fail"), Mark.XFAIL),
}
_TABLES = frozenset({"each", "for"})
_MODIFIERS = {
    *_MARKS,
    *_TABLES,
    "only",
    "describe",
    "concurrent",
    "sequential",
    "serial",
    "parallel",
}
_SKIP_CALL = re.compile(
    r"\b(?:this\.skip\(\s*+\)|(?:t|ctx|context|test)\.(?:skip|todo|fixme)\((?:\s*+[\")]"
    r"|(?=\s*+[^\s\d])(?P<conditional>)))"
)
_FUNCTION = re.compile(r"(?:async\s++)?function\s++(\w++)")
_PARAMETERS = re.compile(r"(?:async\s*+)?(?:function\s*+\w*+\s*+)?(?:\([^()]*+\)|\w++(?=\s*+=>))")


@dataclass
class _Call:
    """A call that declares a test or a group of them."""

    is_group: bool
    only: bool
    marks: list[Mark]
    opening: int = 0
    name: str = ""
    body: tuple[int, int] | None = None
    rows: list[tuple[int, int]] = field(default_factory=list)


def scan(text: str) -> list[TestRecord]:
    source = read(text)
    scopes = Scopes()
    tests: list[tuple[TestRecord, bool]] = []
    any_only = False
    at = focused_until = 0
    while callee := _CALLEE.search(source.code, at):
        at = callee.end()
        if not (call := _call(source, callee)):
            continue
        end = source.after[call.opening]
        if not _read_arguments(source, call):
            at = end
            continue
        if call.only:
            any_only, focused_until = True, max(focused_until, end)
        if call.is_group:
            scopes.enter(callee.start(), end, call.name, call.marks)
            at = call.opening
            continue
        at = end
        scope, inherited = scopes.at(callee.start())
        spans = [call.body, *call.rows] if call.body else []
        test = record(
            call.name,
            scope,
            source.line(callee.start()),
            " ".join(source.code[start:stop] for start, stop in spans),
            [literal for span in spans for literal in source.literals(*span)],
            inherited
            + call.marks
            + (source.skips(_SKIP_CALL, *call.body) if call.body else [Mark.SKIP]),
            table=bool(call.rows) or "${" in call.name,
        )
        tests.append((test, callee.start() < focused_until))
    for test, focused in tests:
        if any_only and not focused:
            test["marks"] = [Mark.SKIP.value, *test["marks"]][:MOST_MARKS]
    return [test for test, _ in tests]


def _call(source: Bracketed, callee: re.Match[str]) -> _Call | None:
    """Follows a chain such as `it.skip.each(rows)(` to its last bracket."""
    code, at = source.code, callee.end()
    if code.endswith("function ", 0, callee.start()):
        return None
    prefix = callee["prefix"]
    call = _Call(bool(callee["group"]), prefix == "f", [Mark.SKIP] * (prefix == "x"))
    while modifier := _MODIFIER.match(code, at):
        name, at = modifier[1], source.skip_space(modifier.end())
        if name not in _MODIFIERS:
            return None
        call.is_group |= name == "describe"
        call.only |= name == "only"
        call.marks += [_MARKS[name]] if name in _MARKS else []
        if name in _TABLES or _MARKS.get(name) is Mark.SKIP_IF:
            start, at = at, source.after.get(at, at + 1)  # in brackets, or a template
            call.rows += [(start, at)] if name in _TABLES else []
    call.opening = source.skip_space(at)
    return call if code.startswith("(", call.opening) else None


def _read_arguments(source: Bracketed, call: _Call) -> bool:
    """Fills in the title, the options and the body. False if the call declares nothing."""
    code, arguments = source.code, source.items(call.opening)
    for index, (start, end) in enumerate(arguments):
        if code[start] == "{":
            _read_options(source, call, start)
        elif index == 0 and (function := _FUNCTION.match(code, start, end)):
            call.name, call.body = function[1], (function.end(), end)
        elif index == 0:
            call.name = _title(source, start, end)
        elif not call.body and code[start] != '"' and not code[start].isdigit():
            parameters = _PARAMETERS.match(code, start, end)
            call.body = parameters.end() if parameters else start, end
    # Without a function, only a title makes it a test: one that is still to be written.
    return bool(call.name and (call.body or (len(arguments) == 1 and code[arguments[0][0]] == '"')))


def _read_options(source: Bracketed, call: _Call, opening: int) -> None:
    for key, (start, end) in properties(source, opening).items():
        value = source.code[start:end].strip()
        if key == "name":
            call.name = _title(source, start, end)
        elif key == "fn":
            call.body = start, end
        elif key == "only":
            call.only |= value == "true"
        elif key in ("skip", "todo", "ignore", "fails") and value != "false":
            call.marks.append(_MARKS[key] if value in ("true", '"') else Mark.SKIP_IF)


def _title(source: Bracketed, start: int, end: int) -> str:
    if source.code[start:end].replace("+", " ").replace('"', " ").strip():
        return " ".join(source.text[start:end].split())
    return "".join(source.literals(start, end))
