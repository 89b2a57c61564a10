"""One record for each action. It drives the keys, footer, help, palette and docs."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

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
    place: str  # of its function in `handlers/`: `module.name`
    keys: tuple[str, ...]  # unless the person has chosen others
    help: str
    group: str
    footer: str = ""
    changes: bool = False  # so `--read-only` disables it
    obstacle: Callable[[View], str | None] = lambda view: None

    @property
    def id(self) -> str:
        return self.place.partition(".")[2]

    def handler(self) -> Callable[..., object]:
        module = import_module(f"loopdeck.tui.handlers.{self.place.partition('.')[0]}")
        function: Callable[..., object] = getattr(module, self.id)
        return function


LOOP, TRIAGE, LOOK, MOVE, APP = "The loop", "Issues", "Looking", "Moving", "loopdeck"


def _change(
    place: str,
    keys: str,
    help: str,
    group: str,
    footer: str = "",
    obstacle: Callable[[View], str | None] = _needs_loop,
) -> Action:
    return Action(place, tuple(keys.split()), help, group, footer, changes=True, obstacle=obstacle)


def _look(place: str, keys: str, help: str, group: str, footer: str = "") -> Action:
    return Action(place, tuple(keys.split()), help, group, footer)


ACTIONS = {
    action.id: action
    for action in (
        _change(
            "loop.advance",
            "n",
            "Next phase, approve, or start a loop",
            LOOP,
            "next phase",
            _cannot_advance,
        ),
        _change("tasks.add_task", "a", "Add a task", LOOP, "add task"),
        _change(
            "gates.verify", "v", "Run the gates; again to cancel", LOOP, "verify", _cannot_verify
        ),
        _change(
            "gates.verify_one", "V", "Rerun the selected gate alone", LOOP, obstacle=_cannot_verify
        ),
        _change(
            "gates.accept", "A", "Review the alerts, and accept them", LOOP, obstacle=_cannot_accept
        ),
        _change("loop.force", "!", "Force Done, with a reason", LOOP),
        _change("agent.stop", "X ctrl+x", "Emergency stop", LOOP, "stop", lambda view: None),
        _change(
            "agent.resume",
            "r",
            "Resume after a stop, pause or handoff",
            LOOP,
            "resume",
            _cannot_resume,
        ),
        _change(
            "agent.pause", "p", "Pause the agent at its next step", LOOP, "pause", _cannot_pause
        ),
        _change("agent.steer", "s", "Tell the agent something", LOOP, "steer", lambda view: None),
        _change("tasks.edit_task", "E", "Edit the selected task", LOOP),
        _change("tasks.mark_task", "m", "Mark or remove the selected task", LOOP),
        _change("loop.jump", "P", "Jump to a phase", LOOP, obstacle=_cannot_move),
        _change(
            "loop.new_loop",
            "N",
            "Start a new loop, archiving this one",
            LOOP,
            obstacle=_cannot_move,
        ),
        _change("loop.name_loop", "L", "Name the loop", LOOP),
        _change(
            "tasks.import_plan",
            "I",
            "Import a plan that was found",
            LOOP,
            obstacle=lambda view: None,
        ),
        _change("loop.restore", "R", "Restore the last good state", LOOP, obstacle=_cannot_restore),
        _change("issues.confirm", "c", "Confirm the issue", TRIAGE),
        _change("issues.dismiss", "f", "Call it a false positive", TRIAGE),
        _change("issues.defer", "d", "Defer it", TRIAGE),
        _change("issues.question", "i", "Say that it needs context", TRIAGE),
        _change("issues.toggle_fixed", "F", "Mark it fixed, or reopen it", TRIAGE),
        _look("moving.sort", "o", "Sort the issues by the next column", TRIAGE),
        _change(
            "issues.edit", "e", "Open the location in $EDITOR", TRIAGE, obstacle=lambda view: None
        ),
        _look("opening.details", "enter", "Details, or a gate's or a turn's log", LOOK, "details"),
        _look("moving.filter", "/", "Filter the focused panel", LOOK, "filter"),
        _look("moving.back", "escape", "Clear the filter, close, unzoom", LOOK),
        _look("moving.next_panel", "tab", "Focus the next panel", LOOK),
        _look("moving.previous_panel", "shift+tab", "Focus the previous panel", LOOK),
        _look("moving.show_batches", "1", "Focus the batches", LOOK),
        _look("moving.show_gates", "2", "Focus the gates", LOOK),
        _look("moving.show_issues", "3", "Focus the issues", LOOK),
        _look("moving.show_activity", "4", "Focus the activity", LOOK),
        _look("moving.zoom", "z", "Zoom the focused panel", LOOK, "zoom"),
        _look("opening.history", "H", "Show the history of the gates", LOOK),
        _look("opening.turns", "T", "List the agent's turns in a run", LOOK, "turns"),
        _look("opening.prompt", "w", "Show what the agent was told in a turn", LOOK),
        _look("opening.diagnose", "D", "Show what is left, the design, a handoff", LOOK),
        _look("opening.changes", "C", "Show the task's diff, or the loop's", LOOK),
        _look("opening.archive", "O", "Open an archived loop", LOOK),
        _look("moving.down", "j down", "Down", MOVE),
        _look("moving.up", "k up", "Up", MOVE),
        _look("moving.page_down", "pagedown ctrl+d", "A page down", MOVE),
        _look("moving.page_up", "pageup ctrl+u", "A page up", MOVE),
        _look("moving.first", "g home", "To the start", MOVE),
        _look("moving.last", "G end", "To the end", MOVE),
        _look("moving.left", "h left", "Fold a batch; pan a log", MOVE),
        _look("moving.right", "l right", "Unfold a batch; pan a log", MOVE),
        _look("moving.fold", "space", "Fold or unfold a batch", MOVE),
        _look("session.theme", "t", "Next theme, which is remembered", APP),
        _look("session.palette", "ctrl+p", "Command palette", APP),
        _look("opening.help", "?", "Help", APP, "help"),
        _look("session.quit", "q ctrl+c", "Quit; asks first if it drives a run", APP, "quit"),
    )
}
DEFAULT_KEYS = {action.id: action.keys for action in ACTIONS.values()}
