"""The main screen."""

from typing import Any

from textual.app import ComposeResult
from textual.geometry import Region, Size
from textual.widget import Widget

from loopdeck.core.clock import Clock
from loopdeck.core.view import View
from loopdeck.tui.arrangement import ACTIVITY, BATCHES, DETAILS, ISSUES, arrange_panels
from loopdeck.tui.banner import Banner, notices
from loopdeck.tui.footer import Footer
from loopdeck.tui.masthead import Masthead
from loopdeck.tui.panel import Panel, ViewPanel
from loopdeck.tui.panels.activity import Activity
from loopdeck.tui.panels.agent import AgentOutput
from loopdeck.tui.panels.batches import BatchTree
from loopdeck.tui.panels.gates import GateList
from loopdeck.tui.panels.issues import IssueTable
from loopdeck.tui.panels.pager import Page
from loopdeck.tui.stage import Stage
from loopdeck.tui.welcome import Welcome

_ROOMY = 30  # rows from which the pipeline and the banner get air


class Deck(Stage):
    def __init__(self, view: View, clock: Clock, *, read_only: bool, badge: str) -> None:
        self.view, self.clock = view, clock
        self.masthead = Masthead(view, clock, badge)
        self.banner = Banner(notices(view, clock), read_only=read_only)
        self.batches = BatchTree("show_batches", view, clock)
        self.gates = GateList("show_gates", view, clock)
        self.issues = IssueTable("show_issues", view, clock)
        self.activity = Activity("show_activity", view, clock)
        self.panels: list[ViewPanel[Any]] = [self.batches, self.gates, self.issues, self.activity]
        self.agent = AgentOutput("", view, clock)
        self.inspector = Page()
        self.welcome = Welcome(view, read_only=read_only)
        self.footer = Footer(view, read_only=read_only)
        self._others = (self.masthead, self.welcome, self.footer)
        super().__init__(*self._others, self.banner, *self.panels, self.agent, self.inspector)
        self.current = BATCHES
        self.zoomed = False
        self._inspecting = self._alone = False
        self._lent: int | None = None
        self.batches.active = True
        for panel in self.panels:
            panel.take(view)

    def compose(self) -> ComposeResult:
        yield self.board

    @property
    def panel(self) -> Panel[Any]:
        return self.panels[self.current]

    def place(self, size: Size) -> dict[Widget, Region]:
        self.banner.roomy = size.height >= _ROOMY
        head_height = 1 if self.view.loop is None else 4 if self.banner.roomy else 2
        head, rest = size.region.split_horizontal(head_height)
        banner_height = min(len(self.banner.rows_for(size.width)), size.height // 4)
        banner, rest = rest.split_horizontal(banner_height)
        area, foot = rest.split_horizontal(max(rest.height - 1, 0))
        regions: dict[Widget, Region] = {self.masthead: head, self.banner: banner}
        if self.view.loop is None:
            return {**regions, self.welcome: area, self.footer: foot}
        panels = arrange_panels(area, self.current, zoomed=self.zoomed)
        self._alone = len(panels) == 1
        was_inspecting, self._inspecting = self._inspecting, DETAILS in panels
        if not was_inspecting:
            self.selection_changed()
        widgets: list[Widget] = [*self.panels, self.inspector]
        self._lent = self._place_to_lend()
        if self._lent is not None:
            lender, widgets[self._lent] = self.panels[self._lent], self.agent
            self.agent.displaced = (lender.action, lender.NAME.lower())
        return {**regions, **{widgets[n]: at for n, at in panels.items()}, self.footer: foot}

    def _place_to_lend(self) -> int | None:
        """The panel whose place the agent's output takes, until that panel is asked for."""
        place = ACTIVITY if self.view.loop and self.view.loop.issues else ISSUES
        return place if self.agent.has_news and place != self.current else None

    def show(self, view: View) -> None:
        before, self.view = self.view, view
        came_alive = (before.loop is None) != (view.loop is None)
        self.agent.show(view)
        self._renew_banner()
        if came_alive or self._lent != self._place_to_lend():
            self.board.rearrange()
        for widget in self._others:
            widget.view = view
            widget.redraw()
        for panel in self.panels:
            panel.show(view)
        self.selection_changed()

    def _renew_banner(self) -> None:
        if (fresh := notices(self.view, self.clock)) != self.banner.notices:
            self.banner.notices = fresh
            self.banner.redraw()
            self.board.rearrange()

    def tick(self) -> None:
        if self.view.driven:
            self._renew_banner()
            self.agent.redraw()
        self.masthead.redraw()
        self.gates.redraw()

    def focus_panel(self, position: int) -> None:
        self.current = position % len(self.panels)
        for panel in self.panels:
            panel.active = panel is self.panel
            panel.redraw()
        if self._alone or self._lent != self._place_to_lend():
            self.board.rearrange()

    def toggle_zoom(self) -> None:
        self.zoomed = not self.zoomed
        self.board.rearrange()

    def selection_changed(self) -> None:
        if self._inspecting:
            from loopdeck.tui.details import describe_selection

            self.inspector.fill(*describe_selection(self.panel, self.view, self.clock))
