"""What selects the tests of jest and vitest. Of a configuration in code, only literals are read."""

import re

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.guards.options.values import listed
from loopdeck.core.verify.guards.scanners import ecmascript
from loopdeck.core.verify.guards.source import Bracketed, Unreadable
from loopdeck.core.verify.guards.terms import TESTS, Terms
from loopdeck.core.verify.stacks.folder import Document, Folder, table

_SUFFIXES = ("ts", "mts", "cts", "js", "mjs", "cjs")
_JEST_KEY = re.compile(
    r"(?<![\w.])(testPathIgnorePatterns|testMatch|roots|passWithNoTests|testNamePattern)\s*+:\s*+"
)
_VITEST_BLOCK = re.compile(r"(?<![\w.])test\s*+:\s*+\{")


def read_jest(folder: Folder) -> tuple[str, Terms]:
    name = folder.first(*(f"jest.config.{suffix}" for suffix in (*_SUFFIXES, "json")))
    options: Document = {}
    if not name:
        options = table(folder.json("package.json"), "jest")
    elif name.endswith(".json"):
        options = folder.jsonc(name)
    else:
        source = _source(folder, name)
        at = 0
        while key := _JEST_KEY.search(source.code, at):
            at = source.find(",}", key.end(), len(source.code))
            options[key[1]] = [*options.get(key[1], ()), *_literals(source, key.end(), at)]
    terms = _terms(options, "testMatch", "testPathIgnorePatterns")
    if TESTS not in terms.selects or "." in terms.selects[TESTS]:
        terms.selects.pop(TESTS, None)
        terms.select(TESTS, listed(options, "roots"))
    return name or "package.json", terms


def read_vitest(folder: Folder) -> tuple[str, Terms]:
    names = [f"{tool}.config.{suffix}" for tool in ("vitest", "vite") for suffix in _SUFFIXES]
    options: Document = {}
    if name := folder.first(*names):
        source = _source(folder, name)
        if block := _VITEST_BLOCK.search(source.code):
            found = ecmascript.properties(source, block.end() - 1)
            options = {key: _literals(source, *span) for key, span in found.items()}
    return name or "", _terms(options, "include", "exclude")


def _source(folder: Folder, name: str) -> Bracketed:
    try:
        return ecmascript.read(folder.text(name))
    except Unreadable:
        raise BadInput(f"{name} is not valid code.") from None


def _literals(source: Bracketed, start: int, end: int) -> list[str]:
    return ["true"] if source.code[start:end].strip() == "true" else source.literals(start, end)


def _terms(options: Document, include: str, exclude: str) -> Terms:
    terms = Terms(limits=[f"testNamePattern {one}" for one in listed(options, "testNamePattern")])
    terms.limits += ["passWithNoTests"] if options.get("passWithNoTests") else []
    patterns = listed(options, include)
    terms.select(TESTS, [pattern for pattern in patterns if pattern[0] != "!"])
    terms.exclude(TESTS, [pattern[1:] for pattern in patterns if pattern[0] == "!"])
    terms.exclude(TESTS, listed(options, exclude))
    return terms
