"""Opening the dashboard."""

from pathlib import Path

from loopdeck.core.project import Project


def open_dashboard(path: Path = Path(), *, read_only: bool = False, theme: str = "") -> int:
    project = Project.find(path)
    from loopdeck.tui.launch import run_dashboard

    return run_dashboard(project, read_only=read_only, theme=theme)
