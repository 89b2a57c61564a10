"""Where the panels go, for each size of terminal."""

from textual.geometry import Region

BATCHES, GATES, ISSUES, ACTIVITY, DETAILS = range(5)


def arrange_panels(area: Region, focused: int, *, zoomed: bool) -> dict[int, Region]:
    """The region of each panel that is in sight."""
    width, height = area.size
    if zoomed or height < 14 or (width < 72 and height < 28):
        return {focused: area}
    if width < 72:  # a tall pane beside an editor
        batches, rest = area.split_horizontal(height * 34 // 100)
        gates, rest = rest.split_horizontal(max(height * 24 // 100, 6))
        issues, activity = rest.split_horizontal(rest.height * 55 // 100)
        return {BATCHES: batches, GATES: gates, ISSUES: issues, ACTIVITY: activity}
    if width < 130 and height >= 18:  # the table needs the whole width
        top, rest = area.split_horizontal(height * 48 // 100)
        batches, gates = top.split_vertical(width * 56 // 100)
        issues, activity = rest.split_horizontal(rest.height * 60 // 100)
        return {BATCHES: batches, GATES: gates, ISSUES: issues, ACTIVITY: activity}

    regions = {}
    if width >= 180:
        area, regions[DETAILS] = area.split_vertical(width - min(width // 4, 70))
    left, right = area.split_vertical(area.width * 57 // 100)
    upper = height * 58 // 100
    regions[BATCHES], regions[ISSUES] = left.split_horizontal(upper)
    regions[GATES], regions[ACTIVITY] = right.split_horizontal(upper)
    return regions
