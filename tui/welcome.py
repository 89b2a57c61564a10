"""What the dashboard shows while there is no loop."""

from loopdeck.core.view import View
from loopdeck.tui.canvas import Canvas
from loopdeck.tui.rows import Row, centred, key_hint, paragraph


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
            waiting = f"The dashboard comes alive when an agent writes {view.project.state_name}."
            rows += paragraph(waiting, "muted", room)
            if not self.read_only:
                rows += [[], key_hint("n", "starts a loop now")]
            if height >= 14:
                rows += [[], [("To see one at work: ", "muted"), ("loopdeck demo", "")]]
        return [[]] * ((height - len(rows)) // 2) + [centred(row, width) for row in rows]
