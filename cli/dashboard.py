"""Opening the dashboard."""

from pathlib import Path

from loopdeck.core.project import Project
from loopdeck.themes import DEFAULT, load_theme


def open_dashboard(path: Path = Path(), *, read_only: bool = False, theme: str = DEFAULT) -> int:
    project = Project.find(path)
    load_theme(theme)
    from loopdeck.tui.launch import run_dashboard

    return run_dashboard(project, read_only=read_only, theme=theme)
