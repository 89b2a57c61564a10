"""Setting up the scratch project, with its loop begun."""

import venv

from loopdeck.agents.demo import git
from loopdeck.agents.demo.story import read_script
from loopdeck.core.project import Project
from loopdeck.core.store import journal
from loopdeck.core.supervisor import Supervisor

_GATE_PAUSE = 0.3  # seconds for each test or checked file
_WELCOME = (
    "This agent is scripted.",
    "Its edits and tests are real.",
    "Every key works: ? lists them.",
)


def set_up(project: Project, speed: float) -> None:
    for name, text in read_script("project").items():
        path = project.root / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text.replace("$PAUSE", f"{_GATE_PAUSE / speed:g}"), encoding="utf-8")
    # Gates look in the project's environment first, so `python` is this one whatever PATH holds.
    venv.create(project.root / ".venv", symlinks=True)
    git.create_repository(project.root)
    for line in _WELCOME:
        journal.record(project, "demo", "note", line)
    Supervisor(project, journal.AGENT).init(read_script("plan")["goal"])
