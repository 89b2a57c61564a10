"""GCC and Clang, and the linkers that they call."""

import re
from collections.abc import Iterator

from loopdeck.core.verify.readers.diagnostics import diagnosed
from loopdeck.core.verify.readers.directories import Directories
from loopdeck.core.verify.readers.excerpts import head
from loopdeck.core.verify.report import Finding, Output, Report

# The file's extension is all that tells these lines from mypy's or javac's.
_SOURCE = r"[^\s:][^:\n]{0,500}\.(?:[ch](?:c|h|pp|xx|\+\+)?|[CHS]|mm?|cu|in[cl]|[it]pp|tcc|def)"
_HEADER = r"/[^:\n]{0,500}/c\+\+/[^:\n]{1,200}"  # the standard library's have no extension
_DIAGNOSTIC = re.compile(
    rf"^(?P<path>{_SOURCE}|{_HEADER}):(?P<line>\d+):(?:\d+:)? "
    r"(?:(?P<level>(?:fatal )?error|warning|note): |  required from here)"
    r"(?P<message>.*)(?:\n +\d* ?\|.*)*",
    re.MULTILINE,
)
_FLAG = re.compile(r" \[(?:-Werror[=,](?:-W)?|-W)([\w+=-]+)\]$")
_LINKER = r"(?:\S{0,200}[/-])?ld(?:\.\w+)?: "
_LINK_ERROR = re.compile(
    rf"^(?:{_LINKER})?(?:[^:\n]{{1,500}}\.o:)?(?P<path>[^:\n]{{1,500}}):(?:(?P<line>\d+):)?"
    r"(?:\(\.[^)\n]{1,500}\):)? "
    r"(?P<symbol>(?:undefined reference to|multiple definition of) [^;\n]*).*"
    rf"|^(?:{_LINKER}(?:error: |(?=cannot find ))"
    r"|(?:cc1|cc1plus|gcc|g\+\+|cc|clang|clang\+\+): (?:fatal )?error: (?!linker command))"
    r"(?P<message>.*)(?P<references>(?:\n>>> .*)*)",
    re.MULTILINE,
)
_REFERENCE = re.compile(r"\((/[^()\n]+):(\d+)\)$", re.MULTILINE)
_GAVE_UP = re.compile(
    r"fatal error: |^g?make(?:\[\d+\])?: \*\*\* |^ninja: build stopped", re.MULTILINE
)
_MARKS = ("error: ", "undefined reference to ", "multiple definition of ")
# GCC's quotation marks follow the locale.
_PLAIN_QUOTES = str.maketrans("‘’`", "'''")


def read(output: Output) -> Report | None:
    if not any(mark in output.text for mark in _MARKS):
        return None
    directories = Directories(output)
    findings = [*_compile_errors(output.text, directories), *_link_errors(output.text, directories)]
    return diagnosed(output, findings, complete=not _GAVE_UP.search(output.text))


def _compile_errors(log: str, directories: Directories) -> Iterator[Finding]:
    for error, related in _errors(log):
        # An error inside a library's template belongs to the project's line that asked for it.
        places = [(each["path"], each["line"]) for each in (error, *related)]
        path, line = directories.blamed(places, error.start())
        flag = _FLAG.search(error["message"])
        message = _FLAG.sub("", error["message"]).translate(_PLAIN_QUOTES)
        evidence = head("\n".join(each[0] for each in (error, *related)))
        yield Finding(message, path, line, evidence, f"-W{flag[1]}" if flag else "")


def _errors(log: str) -> list[tuple[re.Match[str], list[re.Match[str]]]]:
    """Each error, with GCC's "required from here" before it and the notes after it."""
    errors = []
    before: list[re.Match[str]] = []
    related: list[re.Match[str]] = []
    for diagnostic in _DIAGNOSTIC.finditer(log):
        if diagnostic["level"] is None:
            before = [diagnostic]
        elif diagnostic["level"] == "note":
            related.append(diagnostic)
        else:
            related, before = before, []
            if diagnostic["level"] != "warning":
                errors.append((diagnostic, related))
    return errors


def _link_errors(log: str, directories: Directories) -> Iterator[Finding]:
    seen = set()
    for error in _LINK_ERROR.finditer(log):
        message = (error["symbol"] or error["message"]).translate(_PLAIN_QUOTES)
        places = _REFERENCE.findall(error["references"] or "")
        if error["path"]:
            places = [(error["path"], error["line"] or "0")]
        path, line = directories.first_own(places, error.start())
        if (path, message) not in seen:  # the linker repeats itself for each use
            seen.add((path, message))
            yield Finding(message, path, line or None, head(error[0]))
