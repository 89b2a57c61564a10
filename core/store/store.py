"""Reading and changing a project's loop, safely beside other writers."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from loopdeck.core.clock import timestamp
from loopdeck.core.errors import LoopError, Refused, Unreadable
from loopdeck.core.live.outline import Outline, keep_outline
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.project import Project
from loopdeck.core.store import codec, files, journal
from loopdeck.core.store.draft import Draft
from loopdeck.core.store.journal import Event
from loopdeck.core.store.ledger import PRIVATE_MARK, Ledger, Notes
from loopdeck.core.store.outlining import outline_of
from loopdeck.core.store.reading import Reading, read_state
from loopdeck.core.store.stop_flag import raise_stop_flag

NO_LOOP = 'There is no loop here. Start one with: loopdeck init "GOAL"'
_WRITER_PATIENCE = 0.4  # seconds for an agent to finish writing in place
_CLOCK_TICK_NS = 20_000_000


class Store:
    """One thread's access to the store. It remembers what it has parsed."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self._known: Ledger | None = None
        self._known_from: files.Signature = None
        self._latest: Reading | None = None
        self._latest_from: object = None
        self._latest_at = 0

    # Reading

    def read(self) -> Reading:
        """The state as it is now. Writes nothing, and takes no lock."""
        project = self.project
        sources = tuple(map(files.signature, (project.ledger, project.state, project.stop_flag)))
        latest = self._latest
        started = time.time_ns()
        if latest and sources == self._latest_from and self._still_holds(latest):
            self._latest_at = started
            return latest
        files.check_format(project)
        if sources[0] != self._known_from:
            # A deleted ledger leaves the last good state in memory.
            self._known, self._known_from = Ledger.load(project) or self._known, sources[0]
        self._latest = read_state(project, self._known, witnessed=latest is not None)
        self._latest_from, self._latest_at = sources, started
        return self._latest

    def _still_holds(self, latest: Reading) -> bool:
        """A rewrite in the same tick of the file system's clock can keep the same signature."""
        source = files.signature(self.project.state)
        if source is None or not 0 <= self._latest_at - source[3] < _CLOCK_TICK_NS:
            return True
        return not latest.fault and self._file_is(latest)

    def _file_is(self, reading: Reading) -> bool:
        """Whether the state file is still the one that was read, or still absent."""
        state = self.project.state
        if reading.source and not _holds(reading, state):
            return False
        return files.signature(state) == reading.source

    def read_patiently(self) -> Reading:
        """Like `read`, but gives a writer who is halfway through the time to finish."""
        deadline = time.monotonic() + _WRITER_PATIENCE
        while (reading := self.read()).fault and time.monotonic() < deadline:
            time.sleep(0.01)
        return reading

    def require(self) -> tuple[AutonomousLoop, Reading]:
        """The loop, or an error that says why there is none to work on."""
        reading = self.read_patiently()
        if reading.fault:
            way_out = "Start a new loop" if reading.missing else "Fix it"
            last_good = ", or go back to the last good state with: loopdeck restore"
            raise Unreadable(f"{reading.fault}.\n{way_out}{last_good if reading.loop else '.'}")
        if reading.loop is None:
            raise Refused(NO_LOOP)
        return reading.loop, reading

    def remember(self, reading: Reading) -> None:
        """Take a reading as known, in memory alone. For watchers that must not write."""
        self._known = reading.ledger
        self._latest = replace(reading, is_news=False, previous=None)

    def fall_back_on(self, notes: Notes, loop: AutonomousLoop) -> None:
        """Take what a dashboard shows as the last good state, should the ledger have gone."""
        self._known, self._known_from, self._latest_from = Ledger(notes, loop, loop), None, None

    # Writing

    def needs_sync(self, reading: Reading) -> bool:
        if reading.fault or reading.loop is None:
            return False
        flag_missing = reading.stop is not None and not self.project.stop_flag.exists()
        return reading.is_news or not reading.in_step or flag_missing

    def sync(self) -> None:
        """Journal a foreign write, and put back into the file what a stale one dropped."""
        with files.store_lock(self.project):
            if self.needs_sync(reading := self.read()) and reading.ledger:
                self._commit(reading, reading.ledger, [], write_state=not reading.in_step)

    @contextmanager
    def edit(self, who: str) -> Iterator[Draft]:
        """Change the loop. Nothing is written if the block raises, or tells of no change."""
        if not self.project.store.is_dir():
            self.require()  # a mistaken command leaves no directory behind
        with files.store_lock(self.project):
            loop, reading = self.require()
            assert reading.ledger is not None
            copy = loop.model_copy(update={"tasks": [*loop.tasks], "issues": [*loop.issues]})
            yield (draft := Draft(copy, reading.notes, who))
            if draft.events or draft.unremarkable:
                notes = draft.final_notes(loop)
                self._commit(reading, reading.ledger.after_edit(notes, draft.loop), draft.events)

    def begin(self, loop: AutonomousLoop, event: Event, *, private: bool = False) -> Path | None:
        """Make `loop` the project's loop. Returns where the one before it was archived."""
        from loopdeck.core.history.beginning import keep_beginning

        with files.store_lock(self.project):
            reading = self.read_patiently()
            if reading.fault and not reading.missing:
                raise Unreadable(f"{reading.fault}.\nFix it or move it away, then try again.")
            if reading.stop is not None:
                raise Refused(f"A stop holds ({reading.stop}). Lift it with: loopdeck resume")
            self._archive_replaced(reading)
            archived = self._archive(reading.ledger, reading.events) if reading.ledger else None
            keep_beginning(self.project, loop.id, loop.task if private else "")
            notes = Notes(private=private).visiting(loop, time.time(), witnessed=True)
            # All that the reading brought has been dealt with, but for the journal.
            settled = replace(reading, is_news=False, previous=None)
            self._commit(settled, Ledger(notes, loop, loop), [*reading.events, event])
            return archived

    def restore(self, event: Event) -> Path | None:
        """Write the last good state. Returns where the unreadable file was moved to."""
        nothing = Refused("There is no earlier state to go back to.")
        if self.read().ledger is None:  # a mistaken command leaves no directory behind
            raise nothing
        with files.store_lock(self.project):
            reading = self.read_patiently()
            if reading.ledger is None:
                raise nothing
            if not reading.fault:
                raise Refused(f"{self.project.state_name} is readable: nothing to restore.")
            moved = None
            if not reading.missing:
                moved = self.project.state.replace(self._archive_path("unreadable"))
            self._commit(replace(reading, source=None), reading.ledger, [event])
            return moved

    def _commit(
        self, reading: Reading, ledger: Ledger, events: list[Event], *, write_state: bool = True
    ) -> None:
        project, loop, data = self.project, ledger.current, b""
        if write_state:
            loop = loop.model_copy(update={"updated_at": timestamp()})
            data = codec.encode_within_limits(loop)
            digests = (codec.digest(data), reading.digest)
            ledger = ledger.after_edit(
                replace(ledger.notes, digests=digests, stamp=loop.updated_at), loop
            )
        source = reading.source
        if write_state:

            def record_and_check() -> bool:
                self._record(reading, ledger, events)
                return self._file_is(reading)

            # The draft comes first, so that a full disk refuses a change before it has counted.
            # If the agent wrote meanwhile, its file stays, and the next reading merges ours in.
            target = project.state.resolve() if reading.source else project.state
            # A mending, which has no events, follows hard on a write by the agent, and so is
            # likely to meet its next one.
            over = None if events else partial(_holds, reading)
            written = files.replace(target, data, only_if=record_and_check, over=over)
            source = files.signature(target) if written else None
        else:
            self._record(reading, ledger, events)
        if source:
            keep_outline(str(project.store), outline_of(loop), source)

    def _record(self, reading: Reading, ledger: Ledger, events: list[Event]) -> None:
        """A change counts from the moment that the ledger is saved."""
        project, loop = self.project, ledger.current
        self._archive_replaced(reading)
        if loop.emergency_stopped and not project.stop_flag.exists():
            raise_stop_flag(project, loop.blocker or reading.stop or "")
        ledger.save(project)
        if reading.stop is not None and not loop.emergency_stopped:
            project.stop_flag.unlink(missing_ok=True)
        self._known, self._known_from = ledger, files.signature(project.ledger)
        self._latest_from = None
        with suppress(OSError):  # to report a failure now would have the change made twice
            journal.append(project, [*reading.events, *events])

    def _archive_replaced(self, reading: Reading) -> None:
        """The loop over which an agent has written another."""
        if reading.previous and reading.loop and reading.previous.current.id != reading.loop.id:
            self._archive(reading.previous, [])

    def _archive(self, ledger: Ledger, news: list[Event]) -> Path:
        from loopdeck.core.history.record import keep_record  # it looks at the tree, which is rare

        loop, private = ledger.current, ledger.notes.private
        path = self._archive_path("" if private else loop.task)
        if private:
            loop = loop.model_copy(update={PRIVATE_MARK: True})
        files.replace(path, codec.encode(loop))
        keep_record(self.project, path.stem, ledger, news)
        return path

    def _archive_path(self, title: str) -> Path:
        self.project.archive.mkdir(exist_ok=True)
        words = "-".join(re.findall(r"[a-z0-9]+", title[:40].lower())) or "loop"
        moment = re.sub(r"\D", "", timestamp())
        return self.project.archive / f"{moment[:8]}-{moment[8:20]}-{words}.json"


def _holds(reading: Reading, path: Path) -> bool:
    return codec.digest(files.read_if_present(path) or b"") == reading.digest


def outline_afresh(root: str) -> Outline:
    project = Project.at(Path(root))
    with suppress(LoopError):
        if loop := (reading := Store(project).read()).loop:
            outline = outline_of(loop)
            if reading.source:
                keep_outline(str(project.store), outline, reading.source)
            return outline
    return Outline()
