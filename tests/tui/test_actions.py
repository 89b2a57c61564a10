from pathlib import Path

from loopdeck.tui.actions import ACTIONS
from loopdeck.tui.keymap import shown


def test_every_action_has_its_handler_its_own_keys_and_its_line_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/dashboard.md").read_text()
    keys = [key for action in ACTIONS.values() for key in action.keys]
    assert len(keys) == len(set(keys))
    for action in ACTIONS.values():
        assert action.handler().__name__ == action.id
        assert f"`{shown(action.keys)[-1]}` | {action.help} |" in manual
