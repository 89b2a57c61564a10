"""Swapping two files in one step, so that what a write displaced can still be looked at."""

import ctypes
import sys
from pathlib import Path

_HERE = -100  # Linux's AT_FDCWD
_SWAP = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS
_SYSTEM = ctypes.CDLL(None)


def exchange(one: Path, other: Path) -> bool:
    """False, with nothing changed, where the system or the file system cannot."""
    try:
        if sys.platform == "darwin":
            status = _SYSTEM.renamex_np(bytes(one), bytes(other), _SWAP)
        else:
            status = _SYSTEM.renameat2(_HERE, bytes(one), _HERE, bytes(other), _SWAP)
    except AttributeError:
        return False
    return not status
