"""An agent's place in `live.json` for the length of a job, which its hooks share."""

import time
from uuid import uuid4

from loopdeck.agents.run.shift import Shift
from loopdeck.core import ladder
from loopdeck.core.live import edit_gate, state, wording
from loopdeck.core.live.state import Changing, Live, Session, read_live

SEAT_PREFIX = "run-"


class Seat:
    def __init__(self, shift: Shift) -> None:
        self.id = f"{SEAT_PREFIX}{uuid4()}"
        self._shift, self._store = shift, shift.project.store
        self._first = Session(agent=shift.order.name, wrapped=True, turn_began=time.time())
        with Changing(self._store) as live:
            live.join(self.id, self._first)
        self.name = self._first.name

    def _session(self, live: Live) -> Session:
        return live.session(self.id) or self._first

    def messages(self) -> str:
        """What the operator has said or done since the last prompt."""
        with Changing(self._store) as live:
            due = live.deliver(self._session(live))
        for message in due:
            if message.said:
                self._shift.tell("say", f"got “{message.text}”", self.name)
        return wording.from_operator(due)

    def take(self, pid: int) -> None:
        with Changing(self._store) as live:
            session = self._session(live)
            session.pid, session.opaque, session.blocks = pid, True, 0
            session.enter(state.WORKING)

    def hear(self) -> None:
        """The agent has printed something, so it is not silent."""
        with Changing(self._store) as live:
            self._session(live).at = time.time()

    def last_event(self) -> float:
        return self._session(read_live(self._store)).at

    def climb(self) -> tuple[str, str]:
        """The ladder's next step, and its words. The hooks leave this to the driver."""
        shift, policy = self._shift, self._shift.brief.policy
        if policy.auto_execute and not self._session(read_live(self._store)).hooked:
            policy = policy.but(in_turn_attempts=0)  # nothing would see it obey a directive
        with shift.watch.running_gates():
            step, words = ladder.end_turn(
                str(shift.project.root), str(self._store), self.id, policy
            )
        if step in (edit_gate.DIRECT, edit_gate.RECOVER):
            turn = self._session(read_live(self._store)).turn
            shift.tell(
                "ladder", f"sent {self.name} back to verify: {ladder.describe(turn, policy)}"
            )
        return step, words

    def close(self) -> None:
        with Changing(self._store) as live:
            if self._shift.order.agent and self._session(live).hooked:
                live.seen = tuple(dict.fromkeys((*live.seen, self._shift.order.agent)))
            live.sessions = tuple(pair for pair in live.sessions if pair[0] != self.id)
