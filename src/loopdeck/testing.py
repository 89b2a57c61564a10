"""For snapshot tests of the dashboard, on state files of your own."""

from loopdeck.tui.still import still_dashboard, still_picture

__all__ = ["still_dashboard", "still_picture"]
