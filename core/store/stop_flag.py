"""`.loopdeck/STOP`. It needs no lock and no readable state, so nothing can stand in its way."""

from loopdeck.core.live.disk import NO_REASON, stop_reason
from loopdeck.core.project import Project

DEFAULT_REASON = NO_REASON


def read_stop_flag(project: Project) -> str | None:
    return stop_reason(project.store)


def raise_stop_flag(project: Project, reason: str) -> None:
    project.store.mkdir(exist_ok=True)
    project.stop_flag.write_bytes(reason.encode(errors="replace") + b"\n")
