"""What pytest prints in a terminal, cut into its sessions."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from loopdeck.core.verify.readers.sections import sections
from loopdeck.core.verify.report import Counts, Outcome

OUTCOMES = {
    "PASSED": Outcome.PASSED,
    "XPASS": Outcome.PASSED,
    "FAILED": Outcome.FAILED,
    "ERROR": Outcome.FAILED,
    "SKIPPED": Outcome.SKIPPED,
    "XFAIL": Outcome.SKIPPED,
}

_TOTALS = re.compile(
    r"^(?:=+ )?(no tests ran|\d{1,9} (?:passed|failed|skipped|deselected|x[a-z]+ed|warning|error)"
    r"[a-z\d, ]{0,200}) in \d+\.\d+s(?: \([\d:]+\))?(?: =+)?$",
    re.MULTILINE,
)
_FAILING = re.compile(r"\d (?:failed|error)")
_CAPTURED = re.compile(r"\n-+ Captured \w+ \w+ -+$", re.MULTILINE)
_TITLE = re.compile(r"^_+ (?!_ )(.{1,2000}) _+$", re.MULTILINE)
_END_OF_TRACEBACK = re.compile(
    r"^(?:-+ (?:Captured|generated|coverage)|=+ [A-Za-z\d])", re.MULTILINE
)
_SUMMARY = " short test summary info ="
_GAVE_UP = re.compile(
    r"^(?:!+ .{1,500} !+$|INTERNALERROR>|ERROR: (?:file or directory )?not found)", re.MULTILINE
)
_WORDS = "|".join(OUTCOMES)
_ID = r"(?P<id>[^\s:\[][^:\n]{0,500}?\.\w+(?:::[^\s\[]{1,500}(?:\[.{0,2000}?\])?)?)"
_LISTED = re.compile(rf"^(?P<word>{_WORDS}) {_ID}(?: - (?P<reason>.*)| *)$", re.MULTILINE)
_VERBOSE = (
    re.compile(rf"^{_ID}(?: <- \S+)? (?P<word>{_WORDS})\b", re.MULTILINE),
    re.compile(rf"^\[gw\d+\] (?:\[[ \d%/]+\] )?(?P<word>{_WORDS}) {_ID} *$", re.MULTILINE),
)


@dataclass(frozen=True)
class Session:
    text: str
    totals: str

    @property
    def counts(self) -> Counts:
        seen = Counter({word: int(n) for n, word in re.findall(r"(\d+) (\w+)", self.totals)})
        return Counts(
            passed=seen["passed"] + seen["xpassed"],
            failed=seen["failed"] + seen["error"] + seen["errors"],
            skipped=seen["skipped"] + seen["xfailed"],
        )

    def results(self) -> Iterator[tuple[str, str, str]]:
        """The id, pytest's word for the outcome and any reason, of each test that it names."""
        progress = _TITLE.split(self.text, maxsplit=1)[0]
        for line in progress.split("\n"):
            if "::" in line and (found := _VERBOSE[0].match(line) or _VERBOSE[1].match(line)):
                yield found["id"], found["word"], ""
        _, is_listed, listed = self.text.rpartition(_SUMMARY)
        for found in _LISTED.finditer(listed if is_listed else ""):
            yield found["id"], found["word"], found["reason"] or ""

    def tracebacks(self) -> dict[str, list[str]]:
        """By title: `TestCart.test_total`, or the path of a file that could not be collected."""
        found: dict[str, list[str]] = {}
        for title, body in sections(_TITLE, self.text):
            name = re.sub(r"^(?:ERROR (?:at \w+ of|collecting)|\[doctest\]) ", "", title[1])
            found.setdefault(name, []).append(_END_OF_TRACEBACK.split(body, maxsplit=1)[0])
        return found


def sessions(text: str) -> list[Session]:
    """The sessions that ran to their end. One that a failing test printed is not among them."""
    ends = list(_TOTALS.finditer(text))
    captured_start, captured_end = _captured(text, ends)
    found, start = [], 0
    for end in ends:
        if not captured_start < end.start() < captured_end:
            found.append(Session(text[start : end.end()], end[1]))
            start = end.end()
    return found


def gave_up(text: str) -> bool:
    return bool(_GAVE_UP.search(without_captured(text)))


def without_captured(text: str) -> str:
    """`text` less what failing tests printed, which may be any other tool's output."""
    if " Captured " not in text:
        return text
    start, end = _captured(text, list(_TOTALS.finditer(text)))
    # The last lines of the session are its own again.
    own = text.rfind(_SUMMARY, start, end)
    return text[:start] + "\n" + text[own if own >= 0 else end :]


def _captured(text: str, ends: list[re.Match[str]]) -> tuple[int, int]:
    """From the first captured output to the last totals that it can belong to."""
    first = _CAPTURED.search(text) if ends else None
    later = [end for end in ends if first and end.start() > first.start()]
    if not first or not later:
        return 0, 0
    failing = [end for end in later if _FAILING.search(end[1])]
    return first.start(), (failing[-1] if failing else later[0]).start()
