"""Rust: `#[test]`, and the attributes of its popular crates."""

import re
from collections.abc import Iterable, Iterator

from loopdeck.core.verify.guards.records import Mark, TestRecord
from loopdeck.core.verify.guards.scanners import annotated
from loopdeck.core.verify.guards.source import Span, Unreadable

SUFFIXES = (".rs",)
PATHS = re.compile("")

_TOKEN = re.compile(
    r"""(?=[/"'bcr])(?:(?P<comment>//[^\n]*+)|(?P<block>/\*)"""
    r"""|(?<!\w)[bc]?r(?P<hashes>#{0,255}+)"(?s:.*?)(?:"(?P=hashes)|(?P<cut>\Z))"""
    r"""|"(?:[^"\\]++|\\(?s:.))*+"|'(?:[^'\\\n]|\\.[^'\n]{0,8})'|(?P<unclosed>"))"""
)
_BLOCK_EDGE = re.compile(r"/\*|\*/")
_NEVER = re.compile(r"\((?:any\(\)|false|FALSE|never|ignore|not\(test\)|not\(all\(\)\))\)")


def _lex(text: str) -> Iterator[Span]:
    at = 0
    while token := _TOKEN.search(text, at):
        if token.lastgroup in ("cut", "unclosed"):
            raise Unreadable
        at, depth = token.end(), int(token.lastgroup == "block")
        while depth:  # block comments nest
            if not (edge := _BLOCK_EDGE.search(text, at)):
                raise Unreadable
            at, depth = edge.end(), depth + (1 if edge[0] == "/*" else -1)
        yield token.start(), at, token.lastgroup not in ("comment", "block")


def _mark(name: str, arguments: str) -> Mark | None:
    if name == "ignore" or (name == "cfg" and _NEVER.fullmatch("".join(arguments.split()))):
        return Mark.SKIP
    # `cargo test` is not Miri.
    if name == "cfg_attr" and re.search(r"\bignore\b", arguments) and "miri" not in arguments:
        return Mark.SKIP_IF
    return None


_DIALECT = annotated.Dialect(
    lex=_lex,
    opens=r"#\[",
    scope="mod",
    test=re.compile(r"(?:\w+_)?test|rstest|test_case|test_matrix|quickcheck|proptest"),
    table=re.compile(r"case|test_case|test_matrix"),
    mark=_mark,
)


def scan(text: str) -> Iterable[TestRecord]:
    # Any source file may hold tests, but most do not.
    return annotated.scan(text, _DIALECT) if "test" in text or "quickcheck" in text else ()
