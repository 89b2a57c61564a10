"""Whether the agents' hooks are in place, and whether they have been seen working."""

from collections.abc import Iterator

from loopdeck.agents.install import AGENTS, installed, trust_step
from loopdeck.core.checkup import Remark
from loopdeck.core.live.state import HOOK_FAULT, read_live
from loopdeck.core.project import Project
from loopdeck.core.store.files import read_if_present


def check_agents(project: Project) -> Iterator[Remark]:
    names, seen = installed(project), read_live(project.store).seen
    if not names:
        yield Remark("note", "agents", f"none connected: loopdeck install {'|'.join(AGENTS)}")
    for name in names:
        if not project.store.is_dir():
            why = f"Run this again: loopdeck install {name}"
            yield Remark("warning", name, f"installed, but idle without {project.store.name}", why)
        elif name in seen:
            yield Remark("ok", name, "installed, and seen working")
        else:
            yield Remark("warning", name, "installed, but not seen working", trust_step(name))
    if fault := read_if_present(project.store / HOOK_FAULT):
        yield Remark("fault", "hooks", fault.decode(errors="replace"))
