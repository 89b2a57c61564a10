"""The operator's hold on an agent that is connected: pausing it, and telling it things."""

from contextlib import suppress

from loopdeck.core.drive.state import is_driven
from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.live.state import LIVE, Changing, Live, read_live
from loopdeck.core.presence import connected
from loopdeck.core.project import Project
from loopdeck.core.store.journal import record, require_operator

LONGEST_MESSAGE = 4000  # characters; the CLIs cut or file away a longer context
_MOST_QUEUED = 20


def _if_nobody(project: Project, live: Live) -> str:
    if is_driven(project) or connected(project, live):
        return ""
    return "; no agent is connected now, so it waits for one (see: loopdeck doctor)"


def _require_store(project: Project) -> None:
    if not project.store.is_dir():
        raise Refused("There is no loop or agent here. Connect one with: loopdeck install AGENT")


def _mention(project: Project, who: str, kind: str, text: str) -> None:
    with suppress(OSError):  # it is done, even if the history has no room for it
        record(project, who, kind, text)


def pause(project: Project, who: str) -> str:
    require_operator(who, "pause the agent")
    _require_store(project)
    with Changing(project.store) as live:
        if live.paused:
            return "already pausing"
        live.paused = True
    _mention(project, who, "pause", "asked for a pause")
    return "pausing at the agent's next step" + _if_nobody(project, live)


def say(project: Project, who: str, text: str) -> str:
    require_operator(who, "steer the agent")
    _require_store(project)
    if not (text := text.strip()):
        raise BadInput("The message is empty. Say what the agent should know.")
    if len(text) > LONGEST_MESSAGE:
        raise BadInput(f"A message may have {LONGEST_MESSAGE:,} characters. Name a file instead.")
    with Changing(project.store) as live:
        if sum(message.said for message in live.queued()) >= _MOST_QUEUED:
            raise Refused(f"{_MOST_QUEUED} messages are already waiting for the agent.")
        live.post(text, said=True)
    _mention(project, who, "say", f"queued “{text}”")
    return "queued for the agent's next step" + _if_nobody(project, live)


def pass_on(project: Project, change: str) -> None:
    """Let the agent know of the operator's change. One that connects later gets a briefing."""
    with suppress(OSError):  # the change is made, and must not be reported as failed
        if read_live(project.store).sessions:
            with Changing(project.store) as live:
                live.post(change[:500], said=False)


def release(project: Project, *, unpause: bool = True) -> bool:
    """Lift a pause and a handoff. False if there was neither."""
    if not (project.store / LIVE).exists():
        return False
    with Changing(project.store) as live:
        held = live.paused or live.handoff is not None
        live.paused = live.paused and not unpause
        live.lift_handoff(str(project.store))
    return held
