"""The project's gates and policy, kept so that a hook need not detect them on every call."""

import json
import os

from loopdeck.core.live import disk
from loopdeck.core.live.edit_gate import Policy
from loopdeck.core.live.plain import Plain

_NAME = "brief"


class Brief(Plain):
    policy: Policy = Policy()
    commands: tuple[str, ...] = ()


def load_brief(root: str, store: str) -> Brief:
    try:
        kept = json.loads(disk.kept(store, _NAME))
        if _signatures(root, list(kept["inputs"])) == kept["inputs"]:
            commands = tuple(map(str, kept["commands"]))
            return Brief(policy=Policy.read(kept["policy"]), commands=commands)
    except disk.DAMAGE:
        pass
    return detect_brief(root, store)


def _signatures(root: str, names: list[str]) -> dict[str, int]:
    present = set(os.listdir(root))
    return {name: _signature(f"{root}/{name}") if name in present else 0 for name in names}


def _signature(path: str) -> int:
    """Only a folder's presence counts, or each new test would start detection again."""
    return os.stat(path).st_ctime_ns if os.path.isfile(path) else 1


def detect_brief(root: str, store: str) -> Brief:
    from pathlib import Path

    from loopdeck.core.errors import BadInput
    from loopdeck.core.project import Project
    from loopdeck.core.verify.planning import plan_brief, plan_gates, plan_inputs

    project = Project.at(Path(root))
    inputs = _signatures(root, [source.name for source in plan_inputs(project)])
    try:
        brief = plan_brief(project, plan_gates(project))
    except BadInput:
        brief = Brief()  # the dashboard names the mistake; it must not hold the agent up
    disk.keep(store, _NAME, {"inputs": inputs, "policy": brief.policy, "commands": brief.commands})
    return brief
