"""What the dashboard shows while there is no loop."""

from loopdeck.core.text import some
from loopdeck.core.view import View
from loopdeck.tui.canvas import Canvas
from loopdeck.tui.rows import Row, centred, key_hint, paragraph


def _awaited(view: View) -> str:
    if not view.installed:
        return f"The dashboard comes alive when an agent writes {view.project.state_name}."
    from loopdeck.agents.install import trust_step

    text = f"The dashboard comes alive at your next prompt to {' or '.join(view.installed)}."
    for name in view.unseen_agents[:1]:
        text += f" {name} is installed, but has not been seen working. {trust_step(name)}"
    return text


def offer(view: View) -> list[Row]:
    """The plans that were found in the project."""
    names = [str(path.relative_to(view.project.root)) for path in view.plans]
    return [key_hint("import_plan", f"imports {some(names, 2)}")] if names else []


class Welcome(Canvas):
    def __init__(self, view: View, *, read_only: bool) -> None:
        super().__init__()
        self.view, self.read_only = view, read_only

    def draw(self, width: int, height: int) -> list[Row]:
        view, room = self.view, min(width - 2, 64)
        rows: list[Row] = []
        if height >= 16:
            rows += [[("○ ── ○ ── ○ ── ○ ── ○ ── ○ ── ○", "accent")], [], []]
        if view.fault:
            rows += [[("! The state file is broken", "error bold")], []]
            rows += paragraph(f"{view.fault}.", "", room)
            rows += [[], *paragraph("The dashboard opens as soon as it is fixed.", "muted", room)]
        else:
            rows += [[("Waiting for a loop", "bold")], []]
            rows += paragraph(_awaited(view), "muted", room)
            if not self.read_only:
                rows += [[], key_hint("advance", "starts a loop now"), *offer(view)]
            if height >= 14 and not view.installed:
                rows += [[], [("To connect yours: ", "muted"), ("loopdeck install claude", "")]]
                rows += [[("To see one at work: ", "muted"), ("loopdeck demo", "")]]
        return [[]] * ((height - len(rows)) // 2) + [centred(row, width) for row in rows]
