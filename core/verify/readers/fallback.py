"""The finding for a failure that no reader understood."""

from loopdeck.core.verify.readers.excerpts import one_line, tail
from loopdeck.core.verify.report import Finding, Output


def unexplained(output: Output) -> Finding:
    return Finding(one_line(f"{output.command} fails"), evidence=tail(output.text))
