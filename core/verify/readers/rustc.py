"""The Rust compiler's and Clippy's diagnostics, in the human and the short format."""

import re

from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.readers.diagnostics import diagnosed
from loopdeck.core.verify.readers.directories import Directories
from loopdeck.core.verify.readers.excerpts import head
from loopdeck.core.verify.report import Finding, Output, Report

_ERROR = re.compile(
    # What tests print is theirs, even the compiler's errors in a doc-test.
    r"^(?:running \d+ tests?$(?s:.*?)(?:^test result: |\Z)"
    r"|(?:(?P<path>\S{1,500}\.rs):(?P<line>\d+):\d+: )?"
    r"error(?:\[(?P<code>E\d+)\])?: (?P<message>.*)"
    r"(?P<body>(?:\n(?: *\d* [|+~=-]| +-->| +:::|\.\.\.|help: |note: ).*)*))",
    re.MULTILINE,
)
_PLACE = re.compile(r"^ *(?:-->|:::) (.+(?:\.rs|Cargo\.toml)):(\d+):\d+$", re.MULTILINE)
_LABEL = re.compile(r"^ +\|[ |_-]*\^[\^-]* (\w.*)", re.MULTILINE)
_CLIPPY_RULE = re.compile(r"rust-clippy/\S{1,40}/index\.html#(\w+)")
_DENIED_LINT = re.compile(r"= note: `(?:-D |#\[deny\()")


def read(output: Output) -> Report | None:
    if ".rs:" not in output.text and "Cargo.toml:" not in output.text:
        return None
    directories = Directories(output)
    findings = []
    for error in _ERROR.finditer(output.text):
        body = error["body"] or ""
        places = [(error["path"], error["line"])] if error["path"] else _PLACE.findall(body)
        if not places:
            continue
        # An error inside a dependency's macro names the project's call further down.
        path, line = directories.blamed(places, error.start())
        label, rule = _LABEL.search(body), _CLIPPY_RULE.search(body)
        message = f"{error['message']}: {label[1]}" if label else error["message"]
        code = error["code"] or (f"clippy::{rule[1]}" if rule else "")
        findings.append(Finding(message, path, line, head(error[0]), code))
    # Types are checked only once the code parses, and lints only once it compiles.
    if output.gate is Gate.LINT:
        complete = bool(_DENIED_LINT.search(output.text))
    else:
        complete = any(found.code for found in findings)
    return diagnosed(output, findings, complete=complete)
