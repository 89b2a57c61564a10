"""`.loopdeck/live.json`: the agents' sessions, the edit gate, and what waits to be passed on.

It stays small whatever the size of the loop, so that a hook can rewrite it on every call.
"""

import json
import os
import time

from loopdeck.core.live import disk
from loopdeck.core.live.edit_gate import EditGate, Turn
from loopdeck.core.live.plain import Plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LIVE, HANDOFF_NOTE, HOOK_FAULT = "live.json", "handoff.md", "hook-fault"
WORKING, RUNNING, PERMISSION, WAITING = "working", "running", "permission", "waiting"
PAUSED, CHECKED, GONE = "paused", "checked", "gone"

_MOST_SESSIONS = 16
_MOST_NEWS = 30  # of the operator's changes, waiting for an agent
_MOST_INBOX = 1000
_PATIENCE = 3  # seconds


class Session(Plain):
    agent: str = ""  # the CLI
    name: str = ""  # `claude`, or `claude2` beside another
    state: str = WAITING
    since: float = 0  # in this state
    at: float = 0  # its last event
    command: str = ""  # that it is running, or asking to run
    pid: int = 0  # 0 if its process is not known
    transcript: str = ""  # see `core/interruption.py`
    shared: bool = False  # it runs in a daemon that other projects use too
    daemon: int = 0  # that daemon's pid: to look at, never to signal
    wrapped: bool = False  # `wrap` or `run` started it
    hooked: bool = False  # its hooks have called, so its edits and checks are seen
    heard: int = 0  # the number of the last message that it got
    turn: Turn = Turn()
    turn_began: float = 0
    opaque: bool = False  # in this turn it ran something that may have written unseen
    unfinished: int = 0  # such commands that are not known to have ended
    ran_until: float = 0  # when the last of the others ended
    blocks: int = 0  # turn ends refused since its last tool call

    def enter(self, state: str) -> None:
        self.at = time.time()
        if state != self.state or state == RUNNING or not self.since:
            self.state, self.since = state, self.at

    def may_have_written_since(self, moment: float) -> bool:
        return self.opaque and (self.unfinished > 0 or not 0 < self.ran_until <= moment)

    def forget_commands(self) -> None:
        self.opaque, self.unfinished, self.ran_until = False, 0, 0


class Message(Plain):
    number: int = 0
    text: str = ""
    said: bool = False  # with `say`; else it tells of a change that the operator made


class Handoff(Plain):
    why: str = ""
    blocker: str = ""  # as the loop has it
    command: str = ""
    failures: int = 0
    log: str = ""
    at: str = ""


class Live(Plain):
    gate: EditGate = EditGate()
    verified_at: float = 0
    handoff: Handoff | None = None
    paused: bool = False
    sessions: "tuple[tuple[str, Session], ...]" = ()  # by id, oldest first
    seen: "tuple[str, ...]" = ()  # the CLIs whose hooks have ever called
    messages: "tuple[Message, ...]" = ()
    delivered: int = 0  # the number of the last message that any agent got
    inbox: "tuple[dict[str, Any], ...]" = ()  # what the loop has yet to learn from the hooks
    doing: str = ""  # the kind of the last thing put there

    def session(self, id: str) -> Session | None:
        return next((session for key, session in self.sessions if key == id), None)

    def join(self, id: str, session: Session) -> None:
        """Add a session, under a name that no other which is still there has."""
        others = [(key, other) for key, other in self.sessions if key != id]
        taken = {other.name for _, other in others if other.state != GONE}
        names = (f"{session.agent}{n if n > 1 else ''}" for n in range(1, len(taken) + 2))
        session.name = next(name for name in names if name not in taken)
        session.heard = self.delivered
        others = [(key, other) for key, other in others if other.name != session.name]
        others.sort(key=lambda pair: (pair[1].state != GONE, pair[1].at))
        self.sessions = (*others[1 - _MOST_SESSIONS :], (id, session))

    def queued(self) -> "list[Message]":
        return [message for message in self.messages if message.number > self.delivered]

    def post(self, text: str, *, said: bool) -> None:
        number = (self.messages[-1].number if self.messages else self.delivered) + 1
        old, recent = self.messages[:-_MOST_NEWS], self.messages[-_MOST_NEWS:]
        kept = [message for message in old if message.said and message.number > self.delivered]
        self.messages = (*kept, *recent, Message(number=number, text=text, said=said))

    def deliver(self, session: Session) -> "list[Message]":
        due = [message for message in self.messages if message.number > session.heard]
        if due:
            session.heard = self.delivered = due[-1].number
        return due

    def report(self, kind: str, who: str, **details: object) -> None:
        if len(self.inbox) < _MOST_INBOX:  # it only fills while the state file is broken
            self.inbox = (*self.inbox, {"kind": kind, "who": who, **details})
        self.doing = kind

    def lift_handoff(self, store: str) -> None:
        self.handoff, self.gate = None, self.gate.but(failures=0)
        if os.path.exists(note := f"{store}/{HANDOFF_NOTE}"):
            os.unlink(note)


def read_live(store: "str | os.PathLike[str]") -> Live:
    return _parse(disk.read_if_present(f"{store}/{LIVE}"))


def _parse(data: bytes | None) -> Live:
    try:
        written = json.loads(data or b"{}")
        return Live.read(written).but(
            handoff=Handoff.read(written["handoff"]) if written.get("handoff") else None,
            messages=tuple(map(Message.read, written.get("messages", ()))),
            sessions=tuple((str(id), Session.read(s)) for id, s in written.get("sessions", ())),
            seen=tuple(map(str, written.get("seen", ()))),
        )
    except disk.DAMAGE:
        return Live()  # a power cut may leave it empty, and the hooks fill it again


class Changing:
    """`with Changing(store) as live:` saves what the block changes, unless it raises."""

    def __init__(self, store: "str | os.PathLike[str]") -> None:
        self._store = store

    def __enter__(self) -> Live:
        self._lock = os.open(f"{self._store}/live.lock", os.O_WRONLY | os.O_CREAT, 0o666)
        try:
            if not disk.lock(self._lock, _PATIENCE):
                raise TimeoutError(f"Another loopdeck holds the lock of {LIVE}. Is it suspended?")
            self._live = read_live(self._store)
        except BaseException:
            os.close(self._lock)
            raise
        return self._live

    def __exit__(self, error: object, *_: object) -> None:
        try:
            if error is None:
                disk.put(f"{self._store}/{LIVE}", self._live)
        finally:
            os.close(self._lock)
