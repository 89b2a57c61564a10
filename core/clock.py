"""Times: RFC 3339 in files, seconds since the epoch in memory."""

import time
from datetime import UTC, datetime


def timestamp(moment: float | None = None) -> str:
    """A moment, by default now, in RFC 3339."""
    seconds = time.time() if moment is None else moment
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="microseconds")


def moment_of(stamp: str) -> float | None:
    """The moment that a writer's timestamp names, or None if it names none."""
    try:
        return datetime.fromisoformat(stamp.upper()).timestamp()
    except (ValueError, OverflowError):
        return None
