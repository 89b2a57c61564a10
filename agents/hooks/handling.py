"""What loopdeck does about each event, whichever CLI it came from."""

import os
import sys
import time

from loopdeck.agents.hooks import events
from loopdeck.agents.hooks.events import Answer, Event
from loopdeck.core.live import disk, edit_gate, state, wording
from loopdeck.core.live.brief import load_brief
from loopdeck.core.live.state import Changing, Live, Session, read_live

TYPE_CHECKING = False
if TYPE_CHECKING:
    from loopdeck.agents.hooks.tools import Use

_LONGEST_GOAL = 2000
_LONGEST_PAUSE = 23.5 * 3600  # after 24 hours, the CLI would give up on the hook and go on
_INBOX_BATCH = 25
_ENDS = {events.END: state.GONE, events.INTERRUPT: state.WAITING}


class Call:
    def __init__(
        self, root: str, agent: str, event: Event, takes_context: bool, block_cap: int | None
    ) -> None:
        self.root, self.store = root, f"{root}/{disk.STORE_NAME}"
        self._agent, self._event = agent, event
        self._takes_context, self._block_cap = takes_context, block_cap
        self._id = os.environ.get(events.SESSION_VARIABLE) or event.session or agent
        self._driven = events.RUN_VARIABLE in os.environ  # `run` moves the loop, and climbs
        self._lines: list[bytes] = []
        self._name, self._wakes = agent, False

    def handle(self, *, stopped: bool) -> Answer:
        event, live = self._event, read_live(self.store)
        if event.kind == events.OTHER or (self._driven and event.kind == events.END):
            return Answer()
        known, briefing = live.session(self._id), ""
        new = known is None or known.state == state.GONE
        if not self._driven and (event.kind == events.START or (new and event.kind != events.END)):
            from loopdeck.agents.hooks.arrival import arrive

            briefing = arrive(self.root, self._agent, self._id)
        if stopped and event.kind in (events.PROMPT, events.BEFORE, events.TURN_END):
            reply = self._while_stopped()
        elif event.kind == events.TURN_END:
            reply = self._end_turn()
        else:
            if event.kind == events.BEFORE and live.paused and not self._hold():
                return Answer(action=events.HALT, reason=wording.STILL_PAUSED)
            reply = self._step(briefing)
        if self._lines:
            disk.append_to_journal(self.store, self._lines)
        if self._wakes:
            self._wake_follower()
        return reply

    def _session(self, live: Live) -> Session:
        session = live.session(self._id) or Session(name=self._agent)
        self._name, session.hooked = session.name, True
        if not self._driven:
            session.transcript = self._event.transcript
        return session

    def _tell(self, kind: str, text: str, who: str = "") -> None:
        self._lines.append(disk.journal_line(disk.timestamp(), who or self._name, kind, text))

    def _report(self, live: Live, kind: str, **details: object) -> None:
        """One edit after another can wait. Anything else the loop should show at once."""
        if not self._driven:
            routine = kind == live.doing == "edit" and len(live.inbox) < _INBOX_BATCH
            live.report(kind, self._name, session=self._id, **details)
            self._wakes = self._wakes or not routine

    def _wake_follower(self) -> None:
        nowhere = [(os.POSIX_SPAWN_OPEN, n, os.devnull, os.O_RDWR, 0) for n in (0, 1, 2)]
        command = [sys.executable, "-P", "-m", "loopdeck.core.following", self.root]
        os.posix_spawn(sys.executable, command, os.environ, file_actions=nowhere, setsid=True)

    def _while_stopped(self) -> Answer:
        with Changing(self.store) as live:
            self._session(live).enter(state.WAITING)
        if self._event.kind != events.TURN_END:
            self._tell("refusal", f"was refused {self._event.tool_name or 'a prompt'}: stopped")
        return Answer()  # the caller refuses, so that no fault here can get in the way

    def _hold(self) -> bool:
        """Wait out a pause, or until a stop. False if it never ends."""
        try:
            with Changing(self.store) as live:
                self._session(live).enter(state.PAUSED)
            disk.append_to_journal(
                self.store, [disk.journal_line(disk.timestamp(), self._name, "pause", "is paused")]
            )
        except OSError:
            pass  # a full disk must not lift a pause
        began, parent = time.time(), os.getppid()
        while read_live(self.store).paused and disk.stop_reason(self.store) is None:
            if time.time() - began > _LONGEST_PAUSE or os.getppid() != parent:
                return False
            time.sleep(0.05)
        return True

    def _step(self, briefing: str) -> Answer:
        event, use, reply = self._event, None, Answer()
        if event.tool in (events.EDIT, events.SHELL) and event.kind != events.PERMISSION:
            from loopdeck.agents.hooks.tools import Use

            use = Use(event, self.root, load_brief(self.root, self.store))
        with Changing(self.store) as live:
            session = self._session(live)
            if event.kind == events.PROMPT:
                self._prompt(live, session)
            elif event.kind == events.BEFORE:
                reply = self._before(live, session, use)
            elif event.kind == events.AFTER:
                self._after(live, session, use)
            elif event.kind == events.PERMISSION:
                self._ask(session)
            elif event.kind in _ENDS:
                self._leave_command(session)
                session.enter(_ENDS[event.kind])
                self._tell("agent", "has left" if event.kind == events.END else "was interrupted")
            if self._takes_context and not event.subagent:
                news = "" if event.kind == events.START else self._deliver(live, session)
                reply.context = "\n".join(filter(None, (briefing, news)))
        return reply

    def _ask(self, session: Session) -> None:
        subject = self._event.command or self._event.tool_name
        if subject or session.state != state.PERMISSION:  # else it is a reminder
            self._tell("permission", f"asks to use {subject or session.command or 'a tool'}")
        session.enter(state.PERMISSION)

    def _deliver(self, live: Live, session: Session) -> str:
        due = live.deliver(session)
        for message in due:
            if message.said:
                self._tell("say", f"got “{message.text}”")
        return wording.from_operator(due)

    def _leave_command(self, session: Session) -> None:
        if session.command:
            self._tell("run", f"run {session.command} (no result)")
            session.command = ""

    def _prompt(self, live: Live, session: Session) -> None:
        session.enter(state.WORKING)
        if self._event.machine or self._driven:
            return
        self._leave_command(session)  # one that was declined or interrupted
        self._tell("prompt", "got a prompt")
        live.gate, session.turn = edit_gate.prompted(live.gate)
        session.turn_began, session.blocks = time.time(), 0
        session.forget_commands()
        lifts = live.handoff.blocker if live.handoff else ""
        live.lift_handoff(self.store)
        goal = " ".join(self._event.prompt[: 2 * _LONGEST_GOAL].split())[:_LONGEST_GOAL]
        self._report(live, "prompt", goal=goal or "(a prompt without text)", lifts=lifts)

    def _before(self, live: Live, session: Session, use: "Use | None") -> Answer:
        session.enter(state.WORKING)
        if use is None:
            return Answer()
        if use.forbidden:
            self._tell("refusal", f"was refused {use.subject}: it is the operator's to do")
            return Answer(action=events.DENY, reason=f"{wording.PREFIX} {use.forbidden}")
        if use.edits_blindly and not edit_gate.allows_edit(live.gate, use.policy):
            self._tell("refusal", f"was refused {use.subject}: {live.gate.edits} edits unverified")
            return Answer(
                action=events.DENY, reason=wording.edit_refused(live.gate.edits, use.policy)
            )
        if self._event.tool == events.SHELL:
            session.enter(state.RUNNING)
            session.command = use.command
            if not use.effect.reads_only:
                session.opaque, session.unfinished = True, session.unfinished + 1
            if use.effect.verifies and live.doing != "verify":
                self._report(live, "verify")
        return Answer()

    def _after(self, live: Live, session: Session, use: "Use | None") -> None:
        event = self._event
        took = time.time() - session.since if session.state == state.RUNNING else None
        session.enter(state.WORKING)
        session.blocks = 0
        if event.tool == events.TODO and event.ok is not False and not event.subagent:
            todos = [(todo.key, todo.text, todo.status) for todo in event.todos]
            present = [id for id, other in live.sessions if other.state != state.GONE]
            self._report(live, "todos", todos=todos, whole=event.whole_list, present=present)
        if use is None:
            return
        session.command = ""
        # Under `run`, the whole turn stays opaque: its agent's hooks may miss commands.
        ended = event.tool == events.SHELL and event.ok is not None and not self._driven
        if ended and not use.effect.reads_only:
            session.unfinished, session.ran_until = max(session.unfinished - 1, 0), time.time()
        self._tell(*use.activity(took))
        red, total = live.gate.last == edit_gate.RED, live.gate.total
        live.gate = use.applied_to(live.gate)
        if use.effect.verifies:
            live.verified_at = time.time()
        if counts := live.gate.total > total:
            session.turn = session.turn.but(edited=True)
        if use.written:
            self._report(live, "edit", paths=use.files, counts=counts, red=red)

    def _end_turn(self) -> Answer:
        from loopdeck.core import ladder

        with Changing(self.store) as live:
            session = self._session(live)
            self._leave_command(session)
            may_block = self._block_cap is None or session.blocks < self._block_cap
            if may_block and any(m.said and m.number > session.heard for m in live.messages):
                session.blocks += 1
                return Answer(action=events.BLOCK, reason=self._deliver(live, session))
            if self._driven or live.handoff:
                session.enter(state.WAITING)
                return Answer()
        policy = load_brief(self.root, self.store).policy
        step, words = ladder.end_turn(self.root, self.store, self._id, policy, may_block=may_block)
        with Changing(self.store) as live:
            session = self._session(live)
            if step in (edit_gate.DIRECT, edit_gate.RECOVER):
                session.blocks += 1
                text = (
                    f"sent {session.name} back to verify: {ladder.describe(session.turn, policy)}"
                )
                self._tell("ladder", text, who="loopdeck")
                return Answer(action=events.BLOCK, reason=words)
            self._tell("turn", "ended its turn")
            self._report(live, "turn_end")
        return Answer(notice=f"loopdeck: {words}" if words else "")
