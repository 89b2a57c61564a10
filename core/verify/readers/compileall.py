"""Python's syntax errors, as `python -m compileall` prints them."""

import re

from loopdeck.core.verify.readers import tracebacks
from loopdeck.core.verify.readers.excerpts import head, steady
from loopdeck.core.verify.readers.lookup import Lookup
from loopdeck.core.verify.readers.sections import sections
from loopdeck.core.verify.report import Finding, Output, Report

_FILE = re.compile(r"^(?:\*\*\* Error c|C)ompiling '(.{1,500})'\.\.\.\n", re.MULTILINE)
_TRACEBACK = re.compile(r'^(?:\*\*\* )?  File ".*", line (\d{1,9})\n(?: .*\n)*+\w+Error.*', re.M)
# Errors of indentation come in one line.
_SORRY = re.compile(r"^(?:\*\*\* )?Sorry: (.{1,500}?)(?: \([^()]+, line (\d{1,9})\))?$", re.M)
_MOST_READ = 20_000


def read(output: Output) -> Report | None:
    if "ompiling '" not in output.text:
        return None
    lookup, findings = Lookup(output), []
    for file, rest in sections(_FILE, output.text):
        if found := _TRACEBACK.search(rest[:_MOST_READ]):
            message, line = tracebacks.exception(found[0]), found[1]
        elif found := _SORRY.search(rest[:_MOST_READ]):
            message, line = found.groups()
        else:
            continue
        place = lookup.path(file[1]), int(line) if line else None
        findings.append(Finding(steady(message), *place, head(found[0])))
    return Report(tuple(findings))
