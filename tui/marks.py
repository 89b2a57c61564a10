"""The glyph and colour of each state. Every state has its own glyph, so colour is never needed."""

from loopdeck.core.live import state
from loopdeck.core.loop.records import Issue
from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict, TaskStatus
from loopdeck.core.presence import Presence
from loopdeck.core.verify.proof import Proof
from loopdeck.core.verify.runs import FLAKY, CheckState, Run

Mark = tuple[str, str]  # text, style

STATUS: dict[TaskStatus, Mark] = {
    TaskStatus.PENDING: ("○", "muted"),
    TaskStatus.RUNNING: ("▶", "info"),
    TaskStatus.FAILED: ("✗", "error"),
    TaskStatus.DONE: ("✓", "success"),
}
CHECK: dict[CheckState, Mark] = {
    CheckState.WAITING: ("○", "muted"),
    CheckState.RUNNING: ("▶", "info"),
    CheckState.PASSED: ("✓", "success"),
    CheckState.FAILED: ("✗", "error"),
    CheckState.NOT_RUN: ("·", "muted"),
    CheckState.CANCELLED: ("■", "warning"),
}
PROOF: dict[Proof, Mark] = {
    Proof.NONE: ("○ not run yet", "muted"),
    Proof.REPORTED: ("? reported, not verified", "warning"),
    Proof.RED: ("✗ red", "error bold"),
    Proof.STALE: ("≠ stale", "warning bold"),
    Proof.WEAKENED: ("⚠ weakened", "warning bold"),
    Proof.VERIFIED: ("✓ verified", "success bold"),
}
SEVERITY: dict[IssueSeverity, Mark] = {
    IssueSeverity.CRITICAL: ("critical", "error bold"),
    IssueSeverity.IMPORTANT: ("important", "warning"),
    IssueSeverity.MINOR: ("minor", "info"),
    IssueSeverity.NIT: ("nit", "muted"),
}
_VERDICT: dict[IssueVerdict | None, Mark] = {
    None: ("○ untriaged", "warning"),
    IssueVerdict.CONFIRMED: ("● confirmed", "error"),
    IssueVerdict.FALSE_POSITIVE: ("× false pos.", "muted"),
    IssueVerdict.DEFERRED: ("» deferred", "muted"),
    IssueVerdict.NEEDS_CONTEXT: ("? needs you", "accent bold"),
}
_AGENT: dict[str, Mark] = {
    state.PERMISSION: ("?", "accent bold"),
    state.WAITING: ("◆", "accent"),
    state.PAUSED: ("‖", "info"),
    state.GONE: ("○", "muted"),
}


def agent_mark(agent: Presence, now: float) -> Mark:
    return ("!", "warning") if agent.is_silent(now) else _AGENT.get(agent.state, ("●", "success"))


def verdict_mark(issue: Issue) -> Mark:
    if issue.fixed and issue.verdict_reason == FLAKY:
        return "≈ flaky", "warning"
    return ("✓ fixed", "success") if issue.fixed else _VERDICT[issue.verdict]


def run_mark(run: Run) -> Mark:
    if run.state != "finished":
        return CHECK[CheckState.RUNNING if run.state == "running" else CheckState.CANCELLED]
    if run.only and run.green:
        return "·", "success"
    return CHECK[CheckState.PASSED if run.green else CheckState.FAILED]
