"""Things to read, laid over the dashboard. They stay live, and the loop's keys still work."""

from collections.abc import Callable
from typing import Any

from textual import events
from textual.app import ComposeResult
from textual.geometry import Region, Size
from textual.widget import Widget

from loopdeck.core.clock import Clock
from loopdeck.core.loop.records import Issue, LoopTask
from loopdeck.core.text import duration
from loopdeck.core.view import ShownCheck, View
from loopdeck.tui.details import Details, describe
from loopdeck.tui.marks import CHECK
from loopdeck.tui.panel import Panel
from loopdeck.tui.panels.history import RunHistory
from loopdeck.tui.panels.issues import TRIAGE_KEYS
from loopdeck.tui.panels.pager import LogPage, Page
from loopdeck.tui.rows import Row, key_hints
from loopdeck.tui.stage import Stage

_CLOSE = ("back", "close")
_TASK_KEYS = (("edit_task", "edit"), ("mark_task", "mark"), ("changes", "diff"))


class Sheet(Stage):
    def __init__(self, page: Panel[Any], widest: int) -> None:
        super().__init__(page)
        self.add_class("overlay")
        page.active = True
        self._page, self._widest = page, widest

    def compose(self) -> ComposeResult:
        yield self.board

    @property
    def panel(self) -> Panel[Any]:
        return self._page

    def place(self, size: Size) -> dict[Widget, Region]:
        width = min(size.width - 4 * (size.width >= 70), self._widest)
        height = size.height - 2 * (size.height >= 16)
        height = min(height, self._page.height_at(width) or height)
        x, y = (size.width - width) // 2, (size.height - height) // 2
        return {self._page: Region(x, y, width, height)}

    def on_click(self, event: events.Click) -> None:
        if event.widget is not self._page and self.is_active and not self.typing:
            self.dismiss()


class TextSheet(Sheet):
    def __init__(self, details: Callable[[View], Details], widest: int = 100) -> None:
        self.page, self._details = Page(), details
        super().__init__(self.page, widest)
        self.page.keys = [key_hints(_CLOSE)]

    def show(self, view: View) -> None:
        self.page.fill(*self._details(view))
        self.board.rearrange()


class SubjectSheet(TextSheet):
    """A task or an issue, as it changes."""

    def __init__(self, subject: LoopTask | Issue) -> None:
        super().__init__(self._describe)
        self.page.about = subject
        keys = TRIAGE_KEYS if isinstance(subject, Issue) else _TASK_KEYS
        self.page.keys = [key_hints(*keys, ("edit", "open file"), _CLOSE), key_hints(_CLOSE)]

    def _describe(self, view: View) -> Details:
        old, loop = self.page.about, view.loop
        new: LoopTask | Issue | None = None
        if loop and isinstance(old, Issue):
            new = loop.get_issue(old.number)
        elif loop and isinstance(old, LoopTask):
            twins = [task for task in loop.tasks if task.id == old.id]
            new = min(twins, key=lambda task: task.description != old.description, default=None)
        if new is None:
            return "Gone", lambda width: [[("This is no longer in the loop.", "muted")]]
        self.page.about = new
        return describe(new, view)


class LogSheet(Sheet):
    """With `live`, it goes on to the same check's log in each new run."""

    def __init__(self, shown: ShownCheck, view: View, *, live: bool) -> None:
        self.page = LogPage(shown.check.gate.label, view.project.root)
        self._shown, self._live = shown, live
        super().__init__(self.page, widest=240)

    def show(self, view: View) -> None:
        for shown in view.checks:
            old, new = self._shown, shown.check
            same_check = (new.gate, new.command) == (old.check.gate, old.check.command)
            if same_check and (self._live or shown.run.number == old.run.number):
                self._shown = shown
        check = self._shown.check
        mark, style = CHECK[check.state]
        said = check.summary or check.state.value.replace("_", " ")
        time = "" if check.seconds is None else f" · {duration(check.seconds)}"
        facts = f"{time} · run {self._shown.run.number} · $ {check.command}"
        title: Row = [(f"{mark} {said}", style), (facts, "muted")]
        self.page.fill(title, self._shown.log)


class HistorySheet(Sheet):
    def __init__(self, clock: Clock) -> None:
        self.page = RunHistory(clock)
        super().__init__(self.page, widest=120)

    def show(self, view: View) -> None:
        self.page.fill(view.runs)
        self.board.rearrange()
