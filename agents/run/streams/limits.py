"""Telling a rate limit, and when it ends, from the words of an error."""

import re
from datetime import datetime, timedelta

_LIMIT = re.compile(
    r"too many requests|resource[ _](?:has been )?exhausted"
    r"|\b(?:http|status|error|code)\W{1,4}429\b"
    r"|\brate_?limit_?(?:error|exceeded)\b|\b(?:error:?|been|being|are) rate.limited"
    r"|\b(?:rate.limit|usage limit|quota) (?:was |has been )?(?:exceeded|exhausted|reached)\b"
    r"|\b(?:hit|reached|exceeded|exhausted) your (?:[\w-]+ ){0,2}(?:limit|quota|capacity)\b",
    re.IGNORECASE,
)
# What stands before those words in an error: nothing, a label, or the name of a program or module.
_LEAD = re.compile(
    r"[\W\d]*(?:$|you|api|http)|.*(?:error|exception|fatal)\W*[:\]]|[\w./-]+(?:\.|: [\W\d]*)$",
    re.IGNORECASE,
)
_QUOTING = re.compile(r"assert|expect|\b(?:goal|task)\b", re.IGNORECASE)
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_UNIT = r"ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?"
_AMOUNT = rf"(\d{{1,9}}(?:\.\d+)?) ?({_UNIT})(?![a-z])"
_DELAY = re.compile(
    r"(?:retry(?:ing)?|again|resets?)[ -](?:after|in):? "
    rf"(?:(?P<spans>(?:{_AMOUNT} ?)+)|(?P<bare>\d{{1,9}}))",
    re.IGNORECASE | re.ASCII,
)
_CLOCK = re.compile(r"again at (?:(\w{3} \d\d?)\w\w(, \d{4}) )?(\d\d?:\d\d [AP]M)")


def reports_limit(message: str) -> bool:
    """A mention of rate limiting is not a report of one."""
    return bool(_LIMIT.search(message))


def is_limit_report(line: str) -> bool:
    """Stricter, for a line that may be no error at all, but an echo of a goal or of a test."""
    if not (found := _LIMIT.search(line)):
        return False
    before = line[: found.start()]
    return bool(_LEAD.match(before)) and not _QUOTING.search(before)


def limit_end(message: str, now: float) -> float | None:
    """From `retry after 30 seconds`, `reset after 2h0m5s` or `try again at 9:06 PM`."""
    if delays := list(_DELAY.finditer(message)):
        spans, bare = delays[-1].group("spans", "bare")
        if bare:  # as in the HTTP header
            return now + int(bare)
        amounts = re.findall(_AMOUNT, spans.lower())
        return now + sum(float(number) * _seconds(unit) for number, unit in amounts)
    clock = _CLOCK.search(message)
    return _local_time(clock, datetime.fromtimestamp(now)) if clock else None


def _seconds(unit: str) -> float:
    return 0.001 if unit.startswith(("ms", "mil")) else _SECONDS[unit[0]]


def _local_time(clock: re.Match[str], now: datetime) -> float | None:
    day = clock[1] + clock[2] if clock[1] else f"{now:%b %d, %Y}"
    try:
        minute = datetime.strptime(f"{day} {clock[3]}", "%b %d, %Y %I:%M %p")
        return (minute + timedelta(minutes=1)).timestamp()  # its seconds were cut off
    except (ValueError, OverflowError):
        return None
