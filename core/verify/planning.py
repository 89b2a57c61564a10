"""Which commands verify a project. Planning only reads: it runs nothing and writes nothing."""

import os
from pathlib import Path

from loopdeck.core.live.brief import Brief
from loopdeck.core.live.edit_gate import Policy
from loopdeck.core.project import Project
from loopdeck.core.settings import load_settings
from loopdeck.core.verify import environment
from loopdeck.core.verify.gates import Check, Gate, GatePlan
from loopdeck.core.verify.stacks import deno, dotnet, go, just, jvm, make, node, python, rust
from loopdeck.core.verify.stacks.folder import Folder

_INPUTS = dict.fromkeys(
    pattern
    for reader in (rust, go, deno, node, python, jvm, dotnet, make, just, environment)
    for pattern in reader.INPUTS
)


def plan_gates(project: Project) -> GatePlan:
    """The checks of each gate, in the gates' order. Raises `BadInput` for a malformed file."""
    settings = load_settings(project)
    root = Folder(project.root)
    variables = environment.gate_environment(root, os.environ, environment.own_environments())

    configured = {gate: getattr(settings.gates, gate) for gate in Gate}
    checks = [
        Check(gate, command, project.settings.name)
        for gate, command in configured.items()
        if command
    ]
    if override := settings.verification.default_verifier_override:
        checks.append(Check(Gate.TESTS, override, "default_verifier_override"))
    elif None in configured.values():
        detected = _detect(root, variables["PATH"])
        checks += [check for check in detected if configured[check.gate] is None]

    return GatePlan(
        checks=tuple(check for gate in Gate for check in checks if check.gate is gate),
        timeout=settings.gates.timeout,
        environment=variables | environment.without_watch_mode(root, checks),
    )


def plan_brief(project: Project, plan: GatePlan) -> Brief:
    """What the edit gate has to know."""
    commands = tuple(check.command for check in plan.checks)
    settings = load_settings(project).verification.model_dump(exclude={"default_verifier_override"})
    return Brief(policy=Policy(verifier=" && ".join(commands), **settings), commands=commands)


def plan_inputs(project: Project) -> list[Path]:
    """The top-level files and folders whose change, arrival or removal can change the plan.

    Most do not exist. Those known by a pattern, such as `*.csproj`, are listed only while they do.
    """
    fixed = [name for name in _INPUTS if "*" not in name]
    names = dict.fromkeys([*fixed, *Folder(project.root).matching(*_INPUTS)])
    return [project.settings, *(project.root / name for name in names)]


def _detect(root: Folder, search_path: str) -> list[Check]:
    checks = [
        *rust.detect(root),
        *go.detect(root),
        *deno.detect(root),
        *node.detect(root),
        *python.detect(root, search_path),
        *jvm.detect(root),
        *dotnet.detect(root),
    ]
    for task_runner in (make, just):
        checks += task_runner.detect(root, tuple(checks))
    return checks
