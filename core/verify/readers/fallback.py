"""The finding for a failure that no reader understood."""

import re

from loopdeck.core.text import shorten
from loopdeck.core.verify.readers import tracebacks
from loopdeck.core.verify.readers.excerpts import EVIDENCE_LIMIT, one_line, tail
from loopdeck.core.verify.readers.lookup import Lookup
from loopdeck.core.verify.report import Finding, Output

_HEADING = "The end of the log:\n"
_PLACE = re.compile(r"([\w./@-]+)(?::|: line |: )(\d{1,9})\b")
# make names its own recipe whatever has failed in it. rustc places a warning on the lines below.
_NO_CAUSE = re.compile(
    r"^g?make\S* \*\*\*.*|^warning.*\n +--> .*(?:\n(?:[ \d.]|help: |note: ).*)*|^.*warning.*",
    re.MULTILINE | re.IGNORECASE,
)


def unexplained(output: Output) -> Finding:
    end = tail(output.text, EVIDENCE_LIMIT - len(_HEADING))
    # From further back, since the tail may start in the middle of a warning.
    telling = tail(_NO_CAUSE.sub("", tail(output.text, 4 * EVIDENCE_LIMIT)))
    frames = tracebacks.frames(telling)
    if "(most recent call first)" in end:
        frames.reverse()
    path, line = Lookup(output).first([*frames, *_PLACE.findall(telling)])
    command = shorten(" ".join(output.command.split()), 150)
    verb = "timed out" if output.status is None else "failed"
    evidence = _HEADING + end if end else "It printed nothing."
    return Finding(one_line(f"`{command}` {verb}"), path, line, evidence)
