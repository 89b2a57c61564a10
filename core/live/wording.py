"""What loopdeck says to an agent. Its own messages are known again by their prefix."""

from loopdeck.core.live.edit_gate import Policy
from loopdeck.core.live.state import Message

PREFIX = "[loopdeck]"
STILL_PAUSED = f"{PREFIX} The operator has paused the work. Do nothing until you are asked again."


def _how(policy: Policy) -> str:
    return (
        f"Run `{policy.verifier}` from the project's root, in the foreground and with no pipe or "
        "`|| true` after it, or use loopdeck's verify tool."
    )


def edit_refused(edits: int, policy: Policy) -> str:
    return (
        f"{PREFIX} This edit was refused: {edits} edits have not been verified. {_how(policy)} "
        "After that you may edit again, even if it fails."
    )


def directive(policy: Policy) -> str:
    return (
        f"{PREFIX} Your edits have not passed verification, so the turn cannot end. "
        f"{_how(policy)} Fix what fails."
    )


def recovery(policy: Policy, number: int, command: str, log: str) -> str:
    found = f"loopdeck ran `{command}`, and it failed:\n\n{log}\n\n" if command else ""
    return (
        f"{PREFIX} Recovery turn {number} of {policy.cross_turn_turns}. {found}"
        f"Fix the cause without weakening or skipping a test. {_how(policy)}"
    )


def stopped(reason: str) -> str:
    return (
        f"{PREFIX} Emergency stop ({reason}). Do nothing more. "
        "The operator lifts it with `loopdeck resume`."
    )


def from_operator(messages: list[Message]) -> str:
    return "\n".join(
        f"{PREFIX} The operator {'says: ' * message.said}{message.text}" for message in messages
    )
