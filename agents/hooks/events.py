"""What an agent's CLI tells a hook, and what the hook answers, in one form for every CLI.

An adapter is a module in `adapters/` with:

    parse(payload, environment) -> Event
    render(event, answer) -> dict | None     the JSON to print, if any
    takes_context(event) -> bool             whether `Answer.context` would reach the model
    BLOCK_CAP: int | None                    how many turn ends in a row it lets a hook block
"""

from loopdeck.core.live.plain import Plain

RUN_VARIABLE = "LOOPDECK_RUN"  # the project's root, for an agent that `loopdeck run` has started
SESSION_VARIABLE = "LOOPDECK_SESSION"  # the session that `run` keeps for it

# Kinds of event.
START, PROMPT, BEFORE, AFTER, PERMISSION = "start", "prompt", "before", "after", "permission"
TURN_END, INTERRUPT, END, OTHER = "turn_end", "interrupt", "end", "other"

# Kinds of tool. Any other is OTHER.
EDIT, SHELL, TODO, LOOPDECK = "edit", "shell", "todo", "loopdeck"

# Actions.
ALLOW = "allow"  # say nothing on the matter: this never grants a permission
DENY = "deny"  # BEFORE: the tool does not run, and the model is told why
HALT = "halt"  # any event: the tool or prompt is refused, and the turn ends if the CLI can do that
BLOCK = "block"  # TURN_END: the model is sent back to work


class Todo(Plain):
    key: str  # the CLI's id for it, or else its text
    text: str = ""  # empty if this only updates the status
    status: str = ""  # pending, running, done or dropped; empty if this only updates the text


class Event(Plain):
    kind: str
    name: str = ""  # the CLI's own name for the event
    session: str = ""
    cwd: str = ""  # where the tool runs
    project: str = ""  # where the CLI was started, if it says so
    transcript: str = ""  # the CLI's own record of the conversation
    subagent: bool = False
    prompt: str = ""
    machine: bool = False  # a prompt that no person typed
    tool: str = OTHER
    tool_name: str = ""  # for LOOPDECK, the MCP tool's own name, such as verify
    paths: tuple[str, ...] = ()  # that an EDIT writes; absolute
    command: str = ""
    todos: tuple[Todo, ...] = ()
    whole_list: bool = False  # `todos` is all of them, so any other has been dropped
    ok: bool | None = None  # AFTER: it worked, or exited with 0. None if the CLI does not tell


class Answer(Plain):
    action: str = ALLOW
    reason: str = ""
    context: str = ""  # for the model
    notice: str = ""  # for the person at the CLI
