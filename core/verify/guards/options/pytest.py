"""pytest's options, and what its conftest.py files keep from being collected."""

import ast
from collections.abc import Iterator
from posixpath import join

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.guards.arguments import read_arguments
from loopdeck.core.verify.guards.files import is_inside
from loopdeck.core.verify.guards.options.values import strings
from loopdeck.core.verify.guards.scanners.python import parse
from loopdeck.core.verify.guards.source import Unreadable
from loopdeck.core.verify.guards.terms import TESTS, Terms
from loopdeck.core.verify.stacks.folder import Document, Folder, table
from loopdeck.core.verify.stacks.python import PYTEST_FILES
from loopdeck.core.verify.tokens import Kind, tokenize

# Narrower than pytest's own defaults, since projects often write just these.
_NAMES = {"python_files": "test_*.py", "python_classes": "Test*", "python_functions": "test_*"}


def read(folder: Folder) -> tuple[str, Terms]:
    source, options = _find(folder)
    terms = Terms()
    read_arguments("pytest", strings(options.get("addopts"), _words), terms)
    paths = strings(options.get("testpaths"), _words)
    terms.select(TESTS, paths)
    terms.exclude(TESTS, strings(options.get("norecursedirs"), _words))
    for key, usual in _NAMES.items():
        patterns = strings(options.get(key), _words) or [usual]
        is_prefix = key != "python_files"
        terms.select(key, [one + "*" * (is_prefix and "*" not in one) for one in patterns])
    for name in dict.fromkeys([".", "tests", "test", *paths]):
        if is_inside(name) and (below := folder.below(name)).first("conftest.py"):
            ignored = [join(name, path) for path in _ignored(below.text("conftest.py"))]
            terms.exclude(TESTS, ignored)
            source = "" if ignored else source  # they are in more than one file
    return source, terms


def _words(text: str) -> list[str]:
    return [token.text for token in tokenize(text) if token.kind is Kind.WORD]


def _find(folder: Folder) -> tuple[str, Document]:
    """The one file that pytest reads."""
    if name := folder.first(*PYTEST_FILES):
        return name, table(folder.toml(name) if "toml" in name else folder.ini(name), "pytest")
    if options := table(folder.toml("pyproject.toml"), "tool", "pytest"):
        return "pyproject.toml", table(options, "ini_options") or options
    for name, section in (("tox.ini", "pytest"), ("setup.cfg", "tool:pytest")):
        if section in folder.ini(name):
            return name, table(folder.ini(name), section)
    return "", {}


def _ignored(conftest: str) -> Iterator[str]:
    if "collect_ignore" not in conftest:
        return
    try:
        tree = parse(conftest)
    except Unreadable:
        raise BadInput("conftest.py is not valid Python.") from None
    for statement in ast.walk(tree):
        if isinstance(statement, ast.Assign | ast.AugAssign | ast.AnnAssign | ast.Expr):
            nodes = list(ast.walk(statement))
            if any(getattr(node, "id", "").startswith("collect_ignore") for node in nodes):
                yield from strings([node.value for node in nodes if isinstance(node, ast.Constant)])
