"""The app: it wires the feed to the screens, and the keys to the actions."""

import asyncio
from collections.abc import Callable
from functools import cached_property, partial
from inspect import isawaitable
from pathlib import Path
from typing import TYPE_CHECKING

from textual._styles_cache import StylesCache
from textual.app import App
from textual.binding import Binding, BindingsMap
from textual.filter import Monochrome
from textual.message import Message
from textual.notifications import SeverityLevel

from loopdeck.core.clock import Clock
from loopdeck.core.errors import LoopError, Refused, explain
from loopdeck.core.feed import Feed
from loopdeck.core.preferences import Preferences
from loopdeck.core.project import Project
from loopdeck.core.text import printable, shorten
from loopdeck.core.view import View
from loopdeck.core.watcher import Watcher
from loopdeck.themes import DEFAULT
from loopdeck.tui import keymap
from loopdeck.tui.actions import ACTIONS, DEFAULT_KEYS
from loopdeck.tui.deck import Deck
from loopdeck.tui.footer import Footer
from loopdeck.tui.own_driver import OwnDriver
from loopdeck.tui.panel import Panel
from loopdeck.tui.stage import Stage
from loopdeck.tui.theming import terminal_theme, textual_theme

if TYPE_CHECKING:
    from loopdeck.tui.calling import Caller
    from loopdeck.tui.changes import Changes
    from loopdeck.tui.sheets import Sheet

_Kinds = tuple[type[Stage], ...]

_KEYS_WHILE_TYPING = ("enter", "tab", "escape", "ctrl+c", "up", "down", "pageup", "pagedown")


def _installed(project: Project) -> tuple[str, ...]:
    from loopdeck.agents.install import installed  # the first frame does not need it

    return installed(project)


class ViewChanged(Message):
    def can_replace(self, message: Message) -> bool:
        return isinstance(message, ViewChanged)


class Dashboard(App[None], inherit_bindings=False):
    TITLE = "loopdeck"
    CSS_PATH = Path(__file__).with_name("dashboard.tcss")
    ENABLE_COMMAND_PALETTE = False  # it has an action of its own

    def __init__(
        self,
        project: Project,
        *,
        read_only: bool = False,
        theme: str = "",
        preferences: Preferences | None = None,
        clock: Clock | None = None,
        badge: str = "",
        on_ready: Callable[[], object] = lambda: None,
        driver: OwnDriver | None = None,
    ) -> None:
        super().__init__()
        self.preferences = preferences or Preferences()
        # Priority bindings run one by one, in order: a key typed ahead never overtakes a dialog.
        self._bindings = BindingsMap(
            Binding(key, f"key({id!r}, {key!r})", priority=True, id=id)
            for id, keys in keymap.use(DEFAULT_KEYS, self.preferences.keys).items()
            for key in keys
        )
        self.use_theme(theme or self.preferences.theme or DEFAULT)
        self.stylesheet.set_variables(self.get_css_variables())
        self._styled_for = self.theme
        self._suit_terminal()
        self.animation_level = "none"
        self.read_only = read_only
        self.driver = driver
        self.leaving = False  # the driver is being stopped or detached
        self.feed = Feed(
            project,
            read_only=read_only,
            installed=partial(_installed, project),
            driver_runs=(lambda: driver.running) if driver else None,
        )
        self.view = self.feed.look()
        self.watcher = Watcher(self.feed, self._deliver)
        badge = badge or ("read-only" if read_only else "")
        self.deck = Deck(self.view, clock or Clock(), read_only=read_only, badge=badge)
        self.tried_theme = ""
        self._latest = self.view
        self._caller: Caller | None = None
        self._decks = [self.deck]  # the live one, and an archived loop's if one is open
        self._when_ready = on_ready

    @cached_property
    def changes(self) -> "Changes":
        from loopdeck.tui.changes import Changes  # the first frame does not need it

        return Changes(self)

    @property
    def stage(self) -> Stage:
        """The topmost screen of panels."""
        return next(s for s in reversed(self.screen_stack) if isinstance(s, Stage))

    def get_default_screen(self) -> Deck:
        return self.deck

    def use_theme(self, name: str) -> None:
        self.register_theme(textual_theme(name))
        self.ansi_theme_dark = self.ansi_theme_light = terminal_theme(name)
        self.theme = name

    def refresh_css(self, animate: bool = True) -> None:
        """Textual would parse every style again for the theme that the app starts with."""
        if self._styled_for != self.theme:
            self._styled_for = self.theme
            super().refresh_css(animate)

    def _suit_terminal(self) -> None:
        if self.no_color or self.preferences.ascii:
            from loopdeck.tui.plain_terminals import AsciiOnly, Colourless

            self._filters = [f for f in self._filters if not isinstance(f, Monochrome)]
            self._filters += [Colourless(lambda: self.theme)] * self.no_color
            self._filters += [AsciiOnly()] * self.preferences.ascii

    # Views

    def on_mount(self) -> None:
        self.set_interval(1, self._tick)
        self._spinner = self.set_interval(0.1, self.deck.tick, pause=not self.view.verifying)

    def _tick(self) -> None:
        # Textual caches this by `self`, which keeps the drawn lines of 1,024 closed widgets alive.
        StylesCache.get_inner_outer.cache_clear()
        for screen in self.screen_stack:
            if isinstance(screen, Stage):
                screen.tick()

    def on_ready(self) -> None:
        self._when_ready()
        self.watcher.start()
        if self._driver and not self.is_headless:
            from loopdeck.tui.calling import Caller

            notify, write = self.preferences.notify, self._driver.write
            self._caller = Caller(self.view, notify, write, read_only=self.read_only)

    def on_unmount(self) -> None:
        if self._caller:
            self._caller.close()
        self.watcher.end()

    async def caught_up(self) -> None:
        """Wait until the screen shows all that the files held when this was called."""
        await asyncio.to_thread(self.watcher.catch_up)
        self.on_view_changed()

    async def look_again(self) -> None:
        await asyncio.to_thread(self.watcher.look)
        self.on_view_changed()

    def _deliver(self, view: View) -> None:
        self._latest = view
        self.post_message(ViewChanged())

    def on_view_changed(self) -> None:
        if self._caller:
            self._caller.show(self._latest)
        if self._latest is self.view or self.in_archive:
            return
        self.view = self._latest
        for screen in self.screen_stack:
            if isinstance(screen, Stage):
                screen.show(self.view)
        if self.view.verifying:
            self._spinner.resume()
        else:
            self._spinner.pause()

    # Screens

    def close_sheet(self, next_turn: int | None = None, *, down_to: _Kinds = ()) -> bool:
        """Close every sheet above the deck, or above one of these kinds."""
        self.feed.opened_turn = next_turn
        was_open = self.stage is not self.deck
        while not isinstance(self.stage, (Deck, *down_to)):
            self.pop_screen()
        return was_open

    async def open_sheet(
        self, sheet: "Sheet", turn: int | None = None, *, over: _Kinds = ()
    ) -> None:
        """A list that it is opened over stays beneath, to go back to."""
        self.close_sheet(turn, down_to=over)
        self.clear_notifications()
        await self.push_screen(sheet)
        sheet.show(self.view)

    @property
    def in_archive(self) -> bool:
        return len(self._decks) > 1

    async def enter_archive(self, view: View, when: float) -> None:
        clock = Clock(lambda: when, self.deck.clock.zone)
        badge = f"archived: {keymap.key_of('back')} goes back"
        self.view, self.deck = view, Deck(view, clock, read_only=True, badge=badge)
        self._decks.append(self.deck)
        await self.push_screen(self.deck)

    def leave_archive(self) -> None:
        self.pop_screen()
        self._decks.pop()
        self.deck = self._decks[0]
        self.on_view_changed()

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action != "key" or parameters[1] == keymap.PANIC:
            return True
        if not isinstance(screen := self.screen, Stage):
            return False
        return not screen.typing or parameters[1] in _KEYS_WHILE_TYPING

    async def action_key(self, id: str, key: str) -> None:
        if self._exit:  # keys that were typed ahead find nothing to mount their widgets on
            return
        stage = self.stage
        if stage.typing and key in ("enter", "tab", "escape", "ctrl+c"):
            await stage.end_filter(keep=key in ("enter", "tab"))
        else:
            await self.action_do(id)

    async def action_do(self, id: str) -> None:
        action = ACTIONS[id]
        try:
            if action.changes and self.read_only:
                raise Refused("This dashboard is read-only.")
            if action.changes and id != "stop":
                if self.in_archive:
                    raise Refused(f"This loop is archived. {keymap.key_of('back')} goes back.")
                await self.changes.settled()
            if obstacle := action.obstacle(self.view):
                raise Refused(obstacle)
            outcome = action.handler()(self)
            if isawaitable(outcome):
                await outcome
        except (LoopError, OSError) as error:
            self.refuse(explain(error))
        self.deck.selection_changed()

    async def on_footer_chosen(self, message: Footer.Chosen) -> None:
        await self.action_do(message.action.id)

    async def on_panel_clicked(self, message: Panel.Clicked) -> None:
        if message.panel is self.deck.agent and not self.deck.typing:
            await self.action_do("diagnose" if self.view.awaits_approval else "turns")
        elif message.panel in self.deck.panels:
            if self.deck.typing:
                await self.deck.end_filter(keep=True)
            self.deck.focus_panel(self.deck.panels.index(message.panel))
            self.deck.selection_changed()
            if message.twice:
                await self.action_do("details")

    # Messages for the person

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        lines = shorten(text[:1].upper() + text[1:], 600).splitlines()
        self.clear_notifications()
        timeout = 3 + len(text) / 25
        self.notify(
            "\n".join(map(printable, lines)), severity=severity, timeout=timeout, markup=False
        )

    def refuse(self, text: str) -> None:
        self.tell(text, "warning")
