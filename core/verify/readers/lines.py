"""The `path:line[:column]: message` lines of flake8, pylint, javac and many others."""

import re

from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.readers.excerpts import head, steady
from loopdeck.core.verify.readers.lookup import Lookup
from loopdeck.core.verify.report import Finding, Output, Report

_LINE = re.compile(
    r"^(?:\[ERROR\] )?(?P<path>[^\s:][^:\n]{0,500})"
    r":(?:(?P<line>\d{1,9})(?::\d+)?:|\[(?P<maven_line>\d{1,9}),\d+\]) "
    r"(?!(?i:\w*warning|note|help|info|hint)\b|in \S+$|\w+$)"  # nor the frames of a traceback
    r"(?:error: )?(?:(?P<code>[A-Z]{1,6}\d{3,4}):? (?:\[\*\] )?)?(?P<message>\S.*)",
    re.MULTILINE,
)


def read(output: Output) -> Report | None:
    lookup = Lookup(output)
    findings = tuple(
        Finding(
            message=steady(found["message"]),
            path=path,
            line=int(found["line"] or found["maven_line"]),
            evidence=head(found[0]),
            code=found["code"] or "",
        )
        for found in _LINE.finditer(output.text)
        if (path := lookup.own(found["path"]))
    )
    # In a build or among tests, such lines are a compiler's, and it has stopped what follows.
    is_checker = output.gate in (Gate.LINT, Gate.TYPE_CHECK)
    return Report(findings, complete=is_checker) if findings else None
