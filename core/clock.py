"""Times: RFC 3339 in files, seconds since the epoch in memory."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, tzinfo

from loopdeck.core.live.disk import timestamp as timestamp


@dataclass(frozen=True)
class Clock:
    """The time as it is shown. Fix both fields for pictures that never change."""

    now: Callable[[], float] = time.time
    zone: tzinfo | None = None  # the machine's own by default

    def format(self, moment: float | None, pattern: str = "%H:%M:%S") -> str:
        if moment is None:
            return ""
        return datetime.fromtimestamp(moment, self.zone).strftime(pattern)


def moment_of(stamp: str) -> float | None:
    """The moment that a writer's timestamp names, or None if it names none."""
    try:
        moment = datetime.fromisoformat(stamp.upper()).timestamp()
    except (ValueError, OverflowError):
        return None
    return moment if 0 < moment < 2**36 else None
