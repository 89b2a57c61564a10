"""Claude Code and Gemini CLI fire no hook when Esc or a declined permission ends a turn.

Their transcripts tell. The formats are internal, so whatever is not understood is no interruption.
"""

import json
import os
from contextlib import suppress

from loopdeck.core.clock import moment_of
from loopdeck.core.live.disk import DAMAGE

_TAIL_BYTES = 32_768
_SPEAKERS = ("user", "assistant", "gemini")


def interrupted_at(transcript: str, after: float) -> float | None:
    """When the person cut the turn short, if that is the last that was said since `after`."""
    for line in reversed(_tail(transcript, after)):
        with suppress(*DAMAGE):
            entry = json.loads(line)
            if _is_notice(entry):
                moment = moment_of(entry["timestamp"])
                return moment if moment and moment >= after else None
            if entry["type"] in _SPEAKERS:
                return None
    return None


def _is_notice(entry: object) -> bool:
    match entry:
        case {"type": "user", "message": {"content": [{"text": str(text)}]}}:
            return text.startswith("[Request interrupted by user")
        case {"type": "user", "content": [{"functionResponse": {"response": {"error": str(why)}}}]}:
            return why.startswith("[Operation Cancelled]")
        case {"type": "info", "content": "Request cancelled."}:
            return True
    return False


def _tail(path: str, after: float) -> list[bytes]:
    with suppress(OSError, ValueError):
        # The file system's clock is coarser than the hook's.
        if os.path.isfile(path) and (stat := os.stat(path)).st_mtime >= after - 1:
            with open(path, "rb") as file:
                file.seek(max(0, stat.st_size - _TAIL_BYTES))
                return file.read(_TAIL_BYTES).splitlines()
    return []
