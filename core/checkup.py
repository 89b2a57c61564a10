"""Whether a project is set up to be supervised. Runs nothing of the project's, writes nothing."""

import os
import shutil
from collections.abc import Iterator
from typing import Literal, NamedTuple

from loopdeck.core.errors import LoopError, explain
from loopdeck.core.project import Project
from loopdeck.core.store.store import NO_LOOP, Store
from loopdeck.core.text import count, duration
from loopdeck.core.verify.gates import Check, Gate, GatePlan
from loopdeck.core.verify.planning import plan_gates
from loopdeck.core.verify.proof import Proof, explain_proof
from loopdeck.core.verify.survey import Surveyor
from loopdeck.core.verify.tokens import simple_commands

# What follows one of these may run in another folder or with another PATH.
_SHELL_WORDS = (
    "cd",
    ".",
    "source",
    "export",
    "exec",
    "set",
    "unset",
    "umask",
    "ulimit",
    "exit",
    ":",
)


Level = Literal["ok", "note", "warning", "fault"]


class Remark(NamedTuple):
    level: Level
    subject: str
    text: str
    why: str = ""


def check_up(project: Project) -> Iterator[Remark]:
    yield Remark("ok", "project", str(project.root))
    try:
        plan = plan_gates(project)
    except LoopError as error:
        yield Remark("fault", "gates", *explain(error).split("\n", 1))
    else:
        yield from _gates(project, plan)

    reading = Store(project).read_patiently()
    if reading.fault:
        yield Remark("fault", "loop", reading.fault)
    elif reading.loop:
        yield Remark("ok", "loop", f"{reading.loop.task}, in {reading.loop.phase.label}")
    else:
        yield Remark("note", "loop", NO_LOOP)

    surveyor = Surveyor(project)
    proof, survey = surveyor.examine(reading.loop)
    if (look := surveyor.last_look) is None:
        yield Remark("fault", "content", survey.doubt)
    else:
        files = count(sum(1 for _ in look.paths()), "file")
        how = f"through git: {look.checkout.describe()}" if look.checkout else "without git"
        yield Remark("ok", "content", f"{files}, followed {how}", look.no_git)
    level: Level = "ok" if proof is Proof.VERIFIED else "note"
    yield Remark(level, "proof", proof.value, explain_proof(proof, survey))
    yield from (Remark("warning", "alert", alert.message) for alert in survey.alerts)


def _gates(project: Project, plan: GatePlan) -> Iterator[Remark]:
    if not plan.checks:
        why = "No known project file names any. Add [gates] to loopdeck.toml."
        yield Remark("fault", "gates", "none, so nothing can be verified", why)
        return
    for gate in Gate:
        checks = [check for check in plan.checks if check.gate is gate]
        yield from (_check(project, plan, check) for check in checks)
        if not checks:
            level: Level = "warning" if gate is Gate.TESTS else "note"
            yield Remark(level, gate.label, "not set up")
    yield Remark("ok", "timeout", f"{duration(plan.timeout)} for each command")


def _check(project: Project, plan: GatePlan, check: Check) -> Remark:
    found = []
    for program, *_ in filter(None, simple_commands(check.command)):
        if program in _SHELL_WORDS or "$" in program or "PATH=" in check.command:
            break
        name = os.path.join(project.root, program) if "/" in program else program
        if (path := shutil.which(name, path=plan.environment.get("PATH"))) is None:
            why = f"{check.origin}, but {program} is not in the project's environment or on PATH"
            return Remark("fault", check.gate.label, check.command, why)
        found.append(path.removeprefix(f"{project.root}/"))
    runs = f"; runs {', '.join(dict.fromkeys(found))}" if found else ""
    return Remark("ok", check.gate.label, check.command, check.origin + runs)
