"""The actions, for Textual's command palette."""

from collections.abc import Callable, Iterator
from functools import partial

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from loopdeck.tui.actions import ACTIONS, MOVE, Action
from loopdeck.tui.keymap import keys_of


class ActionProvider(Provider):
    def _offered(self) -> Iterator[Action]:
        for action in ACTIONS.values():
            if action.group != MOVE and action.id not in ("palette", "back"):
                yield action

    def _run(self, action: Action) -> Callable[[], object]:
        return partial(self.app.run_action, f"do('{action.id}')")

    async def discover(self) -> Hits:
        for action in self._offered():
            yield DiscoveryHit(_entry(action, Content(action.help)), self._run(action), action.help)

    async def search(self, query: str) -> Hits:
        matcher = self.matcher(query)
        for action in self._offered():
            if score := matcher.match(action.help):
                shown = _entry(action, matcher.highlight(action.help))
                yield Hit(score, shown, self._run(action), action.help)


def _entry(action: Action, label: Content) -> Content:
    return Content.assemble((f"{''.join(keys_of(action.id)[:1]):<11}", "bold $primary"), label)
