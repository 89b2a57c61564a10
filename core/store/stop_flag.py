"""`.loopdeck/STOP`. It needs no lock and no readable state, so nothing can stand in its way."""

from loopdeck.core.project import Project
from loopdeck.core.store.files import read_if_present

DEFAULT_REASON = "no reason given"


def read_stop_flag(project: Project) -> str | None:
    """The reason, while the flag is up."""
    flag = read_if_present(project.stop_flag)
    return None if flag is None else flag.decode(errors="replace").strip() or DEFAULT_REASON


def raise_stop_flag(project: Project, reason: str) -> None:
    project.store.mkdir(exist_ok=True)
    project.stop_flag.write_bytes(reason.encode(errors="replace") + b"\n")
