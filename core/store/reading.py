"""Turning the state file, the ledger and the stop flag into the one state that is shown."""

import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from stat import S_ISREG

from loopdeck.core.clock import moment_of, timestamp
from loopdeck.core.errors import Unreadable, explain
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.project import Project
from loopdeck.core.store import codec, files
from loopdeck.core.store.changes import describe_changes
from loopdeck.core.store.journal import AGENT, Event
from loopdeck.core.store.ledger import PRIVATE_MARK, Ledger, Notes
from loopdeck.core.store.merge import merge, still_unseen
from loopdeck.core.store.stop_flag import DEFAULT_REASON, read_stop_flag


@dataclass(frozen=True)
class Reading:
    ledger: Ledger | None  # None until there has been a readable loop
    stop: str | None  # the reason, while a stop holds
    fault: str | None = None  # why the state file cannot be used: `loop` is the last good state
    missing: bool = False
    source: files.Signature = None  # of the state file that was read
    digest: str = ""
    in_step: bool = True  # whether that file holds `loop` already
    is_news: bool = False  # whether the ledger on disk has yet to learn of this
    stop_imposed: bool = False  # whether `loop` has its stop from elsewhere than that file
    previous: Ledger | None = field(default=None, repr=False)

    @property
    def loop(self) -> AutonomousLoop | None:
        return self.ledger.current if self.ledger else None

    @property
    def notes(self) -> Notes:
        return self.ledger.notes if self.ledger else Notes()

    @cached_property
    def events(self) -> list[Event]:
        """What the foreign write changed. Lazy, so that it can wait until the screen is drawn."""
        if not self.is_news or self.loop is None:
            return []
        at = timestamp(self.source[2] / 1e9 if self.source else None)
        return [
            Event(at, AGENT, kind, text)
            for kind, text in describe_changes(
                self.previous.current if self.previous else None, self.loop
            )
            if not (self.stop_imposed and kind in ("stop", "blocker"))
        ]


def read_state(project: Project, known: Ledger | None, *, witnessed: bool) -> Reading:
    """Read without writing. `witnessed` says that no earlier foreign write was missed."""
    stop = read_stop_flag(project)
    try:
        data, source = _read_file(project)
        digest = codec.digest(data)
        if known and digest in known.notes.digests:
            in_step = digest == known.notes.digests[0]
            reading = Reading(known, stop, source=source, digest=digest, in_step=in_step)
        else:
            written_at = source[2] / 1e9
            theirs = codec.decode(data, timestamp(written_at), known.current if known else None)
            ledger = _take_in(known, theirs, written_at, witnessed)
            in_step = ledger.current is theirs
            notes = replace(ledger.notes, digests=(digest if in_step else "", digest))
            reading = Reading(
                ledger.with_notes(notes),
                stop,
                source=source,
                digest=digest,
                in_step=in_step,
                is_news=True,
                previous=known,
            )
    except (FileNotFoundError, NotADirectoryError):
        fault = f"{project.state_name} is missing" if known else None
        reading = Reading(known, stop, fault, missing=True)
    except (Unreadable, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else explain(error)
        reading = Reading(known, stop, f"{project.state_name} cannot be read: {cause}")
    return _holding_stop(reading, known)


def _read_file(project: Project) -> tuple[bytes, tuple[int, int, int, int]]:
    if not S_ISREG(project.state.stat().st_mode):  # a pipe or a device might never end
        raise Unreadable("it is not a regular file")
    with project.state.open("rb") as file:
        stat = os.fstat(file.fileno())
        if excess := codec.too_large(stat.st_size):
            raise Unreadable(excess)
        return file.read(), files.signature_of(stat)


def _take_in(
    known: Ledger | None, theirs: AutonomousLoop, written_at: float, witnessed: bool
) -> Ledger:
    if known is None or known.current.id != theirs.id:
        since = moment_of(theirs.updated_at) or written_at
        notes = Notes(steered=True, private=bool((theirs.model_extra or {}).get(PRIVATE_MARK)))
        return Ledger(notes.visiting(theirs, since, witnessed=False), theirs, theirs)
    ours, notes = known.current, known.notes
    # loopdeck stamps each write. A file that carries the latest stamp was made from that write.
    if notes.stamp and theirs.updated_at == notes.stamp:
        loop, notes = theirs, replace(notes, lifted_stops=())
    else:
        loop = merge(known.agents, ours, theirs, notes)
    notes = still_unseen(notes, loop, theirs)
    if loop.phase is not ours.phase:
        notes = replace(notes, steered=True)
    return Ledger(notes.visiting(loop, written_at, witnessed=witnessed), loop, theirs)


def _holding_stop(reading: Reading, known: Ledger | None) -> Reading:
    """A stop holds until it is resumed, whether the flag, the ledger or the agent recorded it."""
    stop = reading.stop
    for ledger in (known, reading.ledger):
        if stop is None and ledger and ledger.current.emergency_stopped:
            stop = ledger.current.blocker or DEFAULT_REASON
    ledger = reading.ledger
    if stop is None or ledger is None:
        return reading
    if ledger.current.emergency_stopped and (ledger.current.blocker or "").strip() == stop.strip():
        return replace(reading, stop=stop)
    stopped = ledger.current.model_copy(update={"emergency_stopped": True, "blocker": stop})
    notes = replace(ledger.notes.lifting(ledger.current), digests=("", reading.digest))
    ledger = ledger.after_edit(notes, stopped)
    return replace(reading, ledger=ledger, stop=stop, in_step=False, stop_imposed=True)
