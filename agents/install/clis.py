"""Where each CLI keeps its settings, and what loopdeck registers there.

Codex hashes each hook that the user approves, and skips one that has changed without a word.
So a new command or timeout here disconnects its users until they approve it again.
"""

from collections.abc import Mapping
from typing import NamedTuple

_HOLD = 24 * 60 * 60  # seconds: a pause holds the hook before a tool, and the gates a turn's end
_BRIEF = 60
_MILLISECONDS = 1000


class Cli(NamedTuple):
    name: str
    title: str
    hooks_file: str
    timeouts: Mapping[str, int | None]  # by event, in the CLI's unit; None leaves its default
    server_file: str
    server_options: Mapping[str, object]
    trust_step: str
    allows_comments: bool = False
    note: str = ""


_COMMON = {
    "SessionStart": _BRIEF,
    "UserPromptSubmit": _BRIEF,
    "PreToolUse": _HOLD,
    "PermissionRequest": _BRIEF,
    "PostToolUse": _BRIEF,
    "Stop": _HOLD,
}

_CLAUDE = Cli(
    name="claude",
    title="Claude Code",
    # Unlike settings.json, this one is also found from a subdirectory.
    hooks_file=".claude/settings.local.json",
    timeouts={**_COMMON, "PostToolUseFailure": _BRIEF, "Notification": _BRIEF, "SessionEnd": None},
    server_file=".mcp.json",
    server_options={},
    trust_step="Start claude here, trust this folder, and choose to use the loopdeck MCP server.",
)

_CODEX = Cli(
    name="codex",
    title="Codex",
    hooks_file=".codex/hooks.json",
    timeouts={**_COMMON, "Interrupt": 3, "SessionEnd": 3},  # it warns of more for these two
    server_file=".codex/config.toml",
    # Without the approval mode, `codex exec` cancels every call.
    server_options={"tool_timeout_sec": _HOLD, "default_tools_approval_mode": "approve"},
    trust_step=(
        "Start codex here, trust this project, then approve the hooks under “Hooks need review”. "
        "Until then it skips them without a word."
    ),
    note="Once you trust the project, Codex calls loopdeck's MCP tools without asking each time.",
)

_GEMINI = Cli(
    name="gemini",
    title="Gemini CLI",
    hooks_file=".gemini/settings.json",
    timeouts={
        "SessionStart": _BRIEF * _MILLISECONDS,
        "BeforeAgent": _BRIEF * _MILLISECONDS,
        "BeforeTool": _HOLD * _MILLISECONDS,
        "Notification": _BRIEF * _MILLISECONDS,
        "AfterTool": _BRIEF * _MILLISECONDS,
        "AfterAgent": _HOLD * _MILLISECONDS,
        "SessionEnd": _BRIEF * _MILLISECONDS,
    },
    server_file=".gemini/settings.json",
    server_options={"timeout": _HOLD * _MILLISECONDS},
    trust_step=(
        "Start gemini afresh in the project's root, and trust this folder. "
        "With --skip-trust it runs without the hooks."
    ),
    allows_comments=True,
)

CLIS = {cli.name: cli for cli in (_CLAUDE, _CODEX, _GEMINI)}
