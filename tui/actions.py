"""One record for each action. It drives the keys, footer, help, palette and docs."""

from collections.abc import Callable
from dataclasses import dataclass

from loopdeck.core.errors import LoopError
from loopdeck.core.view import View
from loopdeck.tui.keymap import key_of


def _needs_loop(view: View) -> str | None:
    if view.fault:
        return f"{view.fault}."
    return None if view.loop else f"There is no loop yet. Press {key_of('advance')} to start one."


def _cannot_move(view: View) -> str | None:
    if view.driven:
        keys = f"Press {key_of('pause')} to pause it, or {key_of('stop')} to stop it."
        return f"`loopdeck run` moves the phases of this loop. {keys}"
    return _needs_loop(view)


def _cannot_advance(view: View) -> str | None:
    if view.driven and not view.awaits_approval:
        return _cannot_move(view)
    if view.loop is None or not view.loop.started or view.fault:
        return view.fault and f"{view.fault}."
    try:
        view.loop.next_phase()
    except LoopError as error:
        return str(error)
    return None


def _cannot_verify(view: View) -> str | None:
    if view.stop:
        return f"The loop is stopped. Press {key_of('resume')} to resume it."
    return _needs_loop(view)


def _cannot_resume(view: View) -> str | None:
    if view.held or view.restartable:
        return None
    return "Nothing to resume: the loop is not stopped, paused or blocked."


def _cannot_pause(view: View) -> str | None:
    return f"Already {view.pause}. Press {key_of('resume')} to resume." if view.pause else None


def _cannot_accept(view: View) -> str | None:
    return _needs_loop(view) or (None if view.survey.alerts else "There are no open alerts.")


def _cannot_restore(view: View) -> str | None:
    return None if view.fault and view.loop else "The state file needs no restoring."


@dataclass(frozen=True)
class Action:
    id: str  # the name of its method: of `Controls` if it changes things, else `Navigation`
    keys: tuple[str, ...]  # unless the person has chosen others
    help: str
    group: str
    footer: str = ""
    changes: bool = False  # so `--read-only` disables it
    obstacle: Callable[[View], str | None] = lambda view: None


LOOP, TRIAGE, LOOK, MOVE, APP = "The loop", "Issues", "Looking", "Moving", "loopdeck"


def _change(
    id: str,
    keys: str,
    help: str,
    group: str,
    footer: str = "",
    obstacle: Callable[[View], str | None] = _needs_loop,
) -> Action:
    return Action(id, tuple(keys.split()), help, group, footer, changes=True, obstacle=obstacle)


def _look(id: str, keys: str, help: str, group: str, footer: str = "") -> Action:
    return Action(id, tuple(keys.split()), help, group, footer)


ACTIONS = {
    action.id: action
    for action in (
        _change(
            "advance",
            "n",
            "Next phase, approve, or start a loop",
            LOOP,
            "next phase",
            _cannot_advance,
        ),
        _change("add_task", "a", "Add a task", LOOP, "add task"),
        _change("verify", "v", "Run the gates; again to cancel", LOOP, "verify", _cannot_verify),
        _change("verify_one", "V", "Rerun the selected gate alone", LOOP, obstacle=_cannot_verify),
        _change("accept", "A", "Review the alerts, and accept them", LOOP, obstacle=_cannot_accept),
        _change("force", "!", "Force Done, with a reason", LOOP),
        _change("stop", "X ctrl+x", "Emergency stop", LOOP, "stop", lambda view: None),
        _change(
            "resume", "r", "Resume after a stop, pause or handoff", LOOP, "resume", _cannot_resume
        ),
        _change("pause", "p", "Pause the agent at its next step", LOOP, "pause", _cannot_pause),
        _change("steer", "s", "Tell the agent something", LOOP, "steer", lambda view: None),
        _change("mark_task", "m", "Mark or remove the selected task", LOOP),
        _change("jump", "P", "Jump to a phase", LOOP, obstacle=_cannot_move),
        _change(
            "new_loop", "N", "Start a new loop, archiving this one", LOOP, obstacle=_cannot_move
        ),
        _change("name_loop", "L", "Name the loop", LOOP),
        _change(
            "import_plan", "I", "Import a plan that was found", LOOP, obstacle=lambda view: None
        ),
        _change("restore", "R", "Restore the last good state", LOOP, obstacle=_cannot_restore),
        _change("confirm", "c", "Confirm the issue", TRIAGE),
        _change("dismiss", "f", "Call it a false positive", TRIAGE),
        _change("defer", "d", "Defer it", TRIAGE),
        _change("question", "i", "Say that it needs context", TRIAGE),
        _change("toggle_fixed", "F", "Mark it fixed, or reopen it", TRIAGE),
        _look("sort", "o", "Sort the issues by the next column", TRIAGE),
        _change("edit", "e", "Open the location in $EDITOR", TRIAGE, obstacle=lambda view: None),
        _look("details", "enter", "Details, or a gate's or a turn's log", LOOK, "details"),
        _look("filter", "/", "Filter the focused panel", LOOK, "filter"),
        _look("back", "escape", "Clear the filter, close, unzoom", LOOK),
        _look("next_panel", "tab", "Focus the next panel", LOOK),
        _look("previous_panel", "shift+tab", "Focus the previous panel", LOOK),
        _look("show_batches", "1", "Focus the batches", LOOK),
        _look("show_gates", "2", "Focus the gates", LOOK),
        _look("show_issues", "3", "Focus the issues", LOOK),
        _look("show_activity", "4", "Focus the activity", LOOK),
        _look("zoom", "z", "Zoom the focused panel", LOOK, "zoom"),
        _look("history", "H", "Show the history of the gates", LOOK),
        _look("turns", "T", "List the agent's turns in a run", LOOK, "turns"),
        _look("prompt", "w", "Show what the agent was told in a turn", LOOK),
        _look("diagnose", "D", "Show what is left, the design, a handoff", LOOK),
        _look("changes", "C", "Show the task's diff, or the loop's", LOOK),
        _look("archive", "O", "Open an archived loop", LOOK),
        _look("down", "j down", "Down", MOVE),
        _look("up", "k up", "Up", MOVE),
        _look("page_down", "pagedown ctrl+d", "A page down", MOVE),
        _look("page_up", "pageup ctrl+u", "A page up", MOVE),
        _look("first", "g home", "To the start", MOVE),
        _look("last", "G end", "To the end", MOVE),
        _look("left", "h left", "Fold a batch; pan a log", MOVE),
        _look("right", "l right", "Unfold a batch; pan a log", MOVE),
        _look("fold", "space", "Fold or unfold a batch", MOVE),
        _look("theme", "t", "Next theme, which is remembered", APP),
        _look("palette", "ctrl+p", "Command palette", APP),
        _look("help", "?", "Help", APP, "help"),
        _look("quit", "q ctrl+c", "Quit; asks first if it drives a run", APP, "quit"),
    )
}
DEFAULT_KEYS = {action.id: action.keys for action in ACTIONS.values()}
