"""The parts of an answer that the CLIs spell alike."""

from loopdeck.agents.hooks.events import Answer, Event


def refusal(reason: str) -> dict[str, str]:
    """How Claude Code and Codex are told not to run a tool."""
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def halt(reason: str) -> dict[str, object]:
    return {"continue": False, "stopReason": reason}


def assemble(
    event: Event,
    answer: Answer,
    general: dict[str, object],
    specific: dict[str, str],
    context: str,
) -> dict[str, object] | None:
    if context:
        specific = {**specific, "additionalContext": context}
    output = dict(general)
    if specific:
        output["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
    if answer.notice:
        output["systemMessage"] = answer.notice
    return output or None
