"""What one use of an edit tool or the shell means to the edit gate."""

import os

from loopdeck.agents.hooks import events
from loopdeck.agents.hooks.effects import Effect
from loopdeck.agents.hooks.events import Event
from loopdeck.core.live import edit_gate
from loopdeck.core.live.brief import Brief
from loopdeck.core.live.edit_gate import EditGate
from loopdeck.core.live.paths import counts_as_edit, inside, protected

_MOST_FILES = 50
_LONGEST_COMMAND = 300
_OUTCOMES = {True: edit_gate.GREEN, False: edit_gate.RED, None: edit_gate.UNKNOWN}


class Use:
    def __init__(self, event: Event, root: str, brief: Brief) -> None:
        self._event, self.policy = event, brief.policy
        if event.tool == events.SHELL:
            from loopdeck.agents.hooks.shell import classify

            self.effect = classify(event.command, event.cwd or root, root, brief.commands)
        else:
            reasons = filter(None, (protected(path, root) for path in event.paths))
            self.effect = Effect(writes=event.paths, forbidden=next(reasons, ""))
        self.forbidden = self.effect.forbidden
        self.command = " ".join(event.command[: 2 * _LONGEST_COMMAND].split())[:_LONGEST_COMMAND]
        self._counts = any(counts_as_edit(path, root) for path in self.effect.writes)
        self._places = {path: inside(path, root) for path in self.effect.writes[:_MOST_FILES]}

    @property
    def subject(self) -> str:
        names = ", ".join(relative or path for path, relative in self._places.items())
        return f"run {self.command}" if self._event.tool == events.SHELL else f"edit {names}"

    @property
    def edits_blindly(self) -> bool:
        """A command that verifies too is what the gate asks for, whatever else it does."""
        return self._counts and not self.effect.verifies

    @property
    def written(self) -> bool:
        """A command that failed in its verifier had written by then."""
        effect = self.effect
        reached = self._event.ok is not False or (effect.verifies and not effect.writes_after)
        return reached and any(self._places.values())

    @property
    def files(self) -> list[str]:
        return [name for path, name in self._places.items() if name and not os.path.isdir(path)]

    def applied_to(self, gate: EditGate) -> EditGate:
        effect, counts = self.effect, self._counts and self.written
        if counts and not effect.writes_after:
            gate = edit_gate.edited(gate, self.policy)
        if effect.verifies:
            gate = edit_gate.verified(
                gate, _OUTCOMES[self._event.ok if effect.conclusive else None]
            )
        return edit_gate.edited(gate, self.policy) if counts and effect.writes_after else gate

    def activity(self, seconds: float | None) -> tuple[str, str]:
        """The kind and the text of its line in the journal."""
        ok = self._event.ok
        if self._event.tool != events.SHELL:
            return "edit", self.subject + " ✗" * (ok is False)
        hidden = self.effect.verifies and not self.effect.conclusive  # as behind `| tail`
        mark = "" if ok is None or hidden else " ✓" if ok else " ✗"
        return (
            "run",
            f"{self.subject} {mark}{'' if seconds is None else f' {seconds:.1f}s'}".rstrip(),
        )
