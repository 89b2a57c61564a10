"""The little that a hook needs to know of the loop, kept so that it need not parse all of it."""

import json
import os

from loopdeck.core.live import disk
from loopdeck.core.live.plain import Plain

_NAME = "outline"


class Outline(Plain):
    loop: str = ""  # its id; empty if there is none
    lines: tuple[str, ...] = ()  # where an unfinished loop stands, for an agent that joins it


def keep_outline(store: str, outline: Outline, source: "tuple[int, ...]") -> None:
    """`source` is the signature of the state file that it holds for."""
    disk.keep(store, _NAME, {"source": source, "loop": outline.loop, "lines": outline.lines})


def load_outline(root: str, store: str) -> Outline:
    try:
        source = disk.signature_of(os.stat(f"{store}/{disk.STATE_NAME}"))
    except OSError:
        return Outline()
    try:
        kept = json.loads(disk.kept(store, _NAME))
        if tuple(kept["source"]) == source:
            return Outline(loop=str(kept["loop"]), lines=tuple(map(str, kept["lines"])))
    except disk.DAMAGE:
        pass
    from loopdeck.core.store.store import outline_afresh  # someone else has written the file

    return outline_afresh(root)
