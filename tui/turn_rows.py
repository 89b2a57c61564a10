"""An agent's turn in a few cells, wherever it is named."""

from loopdeck.core.drive.state import AgentTurn, Drive, Usage
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.text import duration
from loopdeck.tui.marks import STATUS, Mark
from loopdeck.tui.rows import Row


def terse_usage(usage: Usage) -> str:
    """`12.3k · $0.41`. Without a cost beside it, the number needs its unit."""
    return usage.describe().replace(" tokens ·", " ·")


def turn_mark(turn: AgentTurn, drive: Drive) -> Mark:
    if turn.ended is None:
        return ("■", "warning") if drive.ending else STATUS[TaskStatus.RUNNING]
    return STATUS[TaskStatus.FAILED if turn.result else TaskStatus.DONE]


def turn_time(turn: AgentTurn, drive: Drive, now: float) -> str:
    if turn.ended is None:  # nobody saw the end of a turn whose driver was killed
        return "" if drive.ending else duration(now - turn.started)
    return duration(turn.ended - turn.started)


def turn_result(turn: AgentTurn, drive: Drive) -> Mark:
    if turn.ended is None:
        return ("interrupted", "warning") if drive.ending else (turn.last_line, "muted")
    return turn.result, "error"


def turn_title(turn: AgentTurn, drive: Drive, now: float) -> Row:
    facts = filter(None, (turn_time(turn, drive, now), turn.usage.describe()))
    return [
        turn_mark(turn, drive),
        (f" {turn.subject}", "bold"),
        ("".join(f" · {fact}" for fact in facts), "muted"),
    ]
