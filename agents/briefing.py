"""What an agent is told at the start of a conversation."""

from loopdeck.core.live.edit_gate import Policy
from loopdeck.core.live.outline import Outline
from loopdeck.core.live.wording import PREFIX


def briefing(policy: Policy, outline: Outline) -> str:
    lines = [
        f"{PREFIX} An operator follows this session in loopdeck, and sees your to-dos as tasks.",
        "Its MCP tools and the `loopdeck` command show and change tasks, issues and the phase.",
    ]
    if policy.verifier:
        lines.append(
            f"Check your work with `{policy.verifier}` at least every {policy.edit_threshold} "
            "edits, or further edits are refused. Before you call the work done, use the verify "
            "tool: only its run proves Done. Deleting or skipping a test raises an alert."
        )
    return "\n".join((*lines, *outline.lines))
