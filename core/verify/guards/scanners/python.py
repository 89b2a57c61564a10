"""pytest and unittest."""

import ast
import re
import warnings
from collections.abc import Iterator

from loopdeck.core.verify.guards.records import MOST_MARKS, Mark, TestRecord, record
from loopdeck.core.verify.guards.source import SINGLE_QUOTED, STRING, Source, Unreadable, lexer

SUFFIXES = (".py",)
PATHS = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_tests?|tests?)\.py$")

_LONG = r'"""(?:[^"\\]++|\\(?s:.)|"(?!""))*+"""'
_LEX = lexer(
    "#\"'",
    comment=r"#[^\n]*+",
    literal="|".join([_LONG, _LONG.replace('"', "'"), STRING, SINGLE_QUOTED]),
    unclosed="[\"']",
)
_MARKS = {
    "skip": Mark.SKIP,
    "xfail": Mark.XFAIL,
    "expectedFailure": Mark.XFAIL,
    "importorskip": Mark.SKIP_IF,
}
_CONDITIONAL = re.compile(r"skip_?(?:if|unless|on|when)", re.IGNORECASE)
_SKIP_CALL = r"pytest\.(?:skip|xfail)\(|\.skipTest\(|raise [\w.]{0,30}SkipTest\b"
_SKIP_CALL += r"|importorskip\((?P<conditional>)"
_SET_UP = re.compile(r"set_?up_?(?:class|method|module|function)?", re.IGNORECASE)
# Such a class lends its tests to classes in other files.
_SHARED = re.compile(r"Mixin|Base|Common|Shared|Abstract|Contract|Tests?$|Suite$|Case$")
_TABLE = re.compile(r"parametri[sz]e|parameterized|expand|given|data|example")
_MOST_TABLE_TEXT = 4000
_LONG_F_STRING = re.compile(r"""[fF][rR]?("{3}|'{3}).*?(?:\1|\Z)""", re.DOTALL)
_MOST_FIELD_WORK = 10**9

_Function = ast.FunctionDef | ast.AsyncFunctionDef


def parse(text: str) -> ast.Module:
    # Python 3.11 reads an f-string again for each of its fields.
    pieces = [*text.split("\n"), *(match[0] for match in _LONG_F_STRING.finditer(text))]
    if sum(len(piece) * piece.count("{") for piece in pieces) > _MOST_FIELD_WORK:
        raise Unreadable
    try:
        with warnings.catch_warnings(action="ignore"):  # of bad escapes in the project's strings
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise Unreadable from None


def scan(text: str) -> Iterator[TestRecord]:
    tree = parse(text)
    try:
        yield from _Module(text, tree).tests(tree.body, "", [])
    except RecursionError:
        raise Unreadable from None


def _statements(body: list[ast.stmt], *, branch: bool = False) -> Iterator[tuple[ast.stmt, bool]]:
    """What runs in one scope, and whether it does so only on a condition."""
    for node in body:
        if isinstance(node, ast.If):
            if not isinstance(node.test, ast.Constant) or node.test.value:
                yield from _statements(node.body, branch=True)
            yield from _statements(node.orelse, branch=True)
        elif isinstance(node, ast.Try):
            for block in (node.body, *(handler.body for handler in node.handlers), node.orelse):
                yield from _statements(block, branch=True)
        elif isinstance(node, ast.With):
            yield from _statements(node.body, branch=branch)
        else:
            yield node, branch


def _assignment(node: ast.stmt) -> tuple[str, ast.expr] | None:
    match node:
        case (
            ast.Assign(targets=[ast.Name(name)], value=value)
            | ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value)
            | ast.AugAssign(target=ast.Name(name), value=value)
        ):
            return name, value
    return None


def _last_name(node: ast.expr) -> str:
    """`skip`, for `pytest.mark.skip(reason="…")`."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


class _Module:
    def __init__(self, text: str, tree: ast.Module) -> None:
        self.source = Source(text, _LEX)
        self.constants: dict[str, ast.expr] = {}
        self.aliases: dict[str, list[Mark]] = {}
        self.bases: set[str] = set()
        self.skip_call = re.compile(_SKIP_CALL)
        for node, _ in _statements(tree.body):
            if assignment := _assignment(node):
                name, value = assignment
                self.constants[name] = value
                self.aliases[name] = self._marks(value)[:MOST_MARKS]
            elif isinstance(node, ast.ClassDef):
                self.bases.update(map(_last_name, node.bases))
            elif (
                isinstance(node, ast.ImportFrom)
                and node.module == "pytest"
                and any(alias.name in ("skip", "xfail") for alias in node.names)
            ):
                self.skip_call = re.compile(_SKIP_CALL + r"|(?<![\w.])(?:skip|xfail)\(")

    def tests(self, body: list[ast.stmt], scope: str, marks: list[Mark]) -> Iterator[TestRecord]:
        statements = list(_statements(body))
        # A base class is often switched off so that only its subclasses run.
        if scope.rpartition(".")[2] not in self.bases:
            shared = (mark for found in statements for mark in self._scope_marks(*found))
            marks = [*marks, *shared][:MOST_MARKS]
        for node, _ in statements:
            if isinstance(node, ast.ClassDef) and self._is_collected(node):
                own = [] if node.name in self.bases else self._marks(*node.decorator_list)
                yield from self.tests(node.body, f"{scope}.{node.name}".lstrip("."), marks + own)
            elif (
                isinstance(node, _Function)
                and node.name.startswith("test")
                and not any("fixture" in _last_name(one) for one in node.decorator_list)
            ):
                yield self._test(node, scope, marks)

    def _is_collected(self, node: ast.ClassDef) -> bool:
        return bool(
            node.name.startswith("Test")
            or any(_last_name(base) != "object" for base in node.bases)
            or node.name in self.bases
            or _SHARED.search(node.name)
        )

    def _test(self, node: _Function, scope: str, inherited: list[Mark]) -> TestRecord:
        has_docstring = len(node.body) > 1 and ast.get_docstring(node, clean=False) is not None
        body = self._span(node.body[has_docstring], node)
        tables = [one for one in node.decorator_list if _TABLE.fullmatch(_last_name(one))]
        spans = [body, *(span for table in tables for span in self._rows(table))]
        return record(
            node.name,
            scope,
            node.lineno,
            " ".join(self.source.code[start:end] for start, end in spans),
            [literal for span in spans for literal in self.source.literals(*span)],
            inherited
            + self._marks(*node.decorator_list)
            + self.source.skips(self.skip_call, *body),
            table=bool(tables),
        )

    def _rows(self, table: ast.expr) -> Iterator[tuple[int, int]]:
        """The arguments of a parametrising decorator, or the constants that they name."""
        for argument in getattr(table, "args", ()):
            rows = self.constants.get(getattr(argument, "id", ""), argument)
            start, end = self._span(rows, rows)
            yield start, min(end, start + _MOST_TABLE_TEXT)

    def _span(self, first: ast.stmt | ast.expr, last: ast.stmt | ast.expr) -> tuple[int, int]:
        # Columns count bytes, so they overshoot on a line that is not ASCII.
        starts, line = self.source.line_starts, last.end_lineno or last.lineno
        end = min(starts[line - 1] + (last.end_col_offset or 0), starts[line])
        return starts[first.lineno - 1] + first.col_offset, end

    def _scope_marks(self, node: ast.stmt, conditional: bool) -> list[Mark]:
        """What a statement in a module or a class does to all the tests there."""
        marks: list[Mark] = []
        match _assignment(node):
            case "pytestmark", ast.expr() as value:
                marks = self._marks(value)
            case "__test__", ast.Constant(value=False):
                marks = [Mark.SKIP]
            case _ if isinstance(node, ast.Expr | ast.Raise | ast.Assign) or (
                isinstance(node, _Function) and _SET_UP.fullmatch(node.name)
            ):
                marks = self.source.skips(self.skip_call, *self._span(node, node))
        return [Mark.SKIP_IF if conditional and mark is Mark.SKIP else mark for mark in marks]

    def _marks(self, *nodes: ast.expr) -> list[Mark]:
        marks = []
        for node in nodes:
            name = _last_name(node)
            if isinstance(node, ast.List | ast.Tuple):
                marks += self._marks(*node.elts)
            elif self.aliases.get(name):
                marks += self.aliases[name]
            elif name in _MARKS:
                marks.append(_MARKS[name])
            elif _CONDITIONAL.match(name):
                match node:
                    case ast.Call(args=[ast.Constant(bool(holds)), *_]):
                        marks += [Mark.SKIP] * (holds != ("unless" in name.lower()))
                    case _:
                        marks.append(Mark.SKIP_IF)
        return marks
