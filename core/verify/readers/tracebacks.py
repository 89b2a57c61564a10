"""Python's tracebacks, as the interpreter and as pytest print them."""

import re

_FRAME = re.compile(
    r'^(?:[ |*]{0,40}|E ++(?!.*", line \d+, in ))'  # pytest marks a syntax error's place with E
    r'File "([^"\n]{1,500})", line (\d{1,9})'
    r"|^(?!E )([^\s:][^:\n]{0,500}):(\d{1,9})(?::(?: in \S+| \w*)?)?$",
    re.MULTILINE,
)
_START = "Traceback (most recent call last):\n"
_UNINDENTED = re.compile(r"^[^\s*].*", re.MULTILINE)


def frames(text: str) -> list[tuple[str, str]]:
    """Each `(path, line)`, deepest first."""
    return [(a or c, b or d) for a, b, c, d in reversed(_FRAME.findall(text))]


def exception(text: str) -> str:
    """The line that names the last exception of one of the interpreter's tracebacks."""
    found = _UNINDENTED.search(text.rpartition(_START)[2])
    return found[0] if found else ""
