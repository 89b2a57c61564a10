import os
from contextlib import closing
from pathlib import Path

import pytest

from loopdeck.core.live.state import HOOK_FAULT
from real_agents.clis import CLIS
from real_agents.model import Model
from real_agents.rig import Rig
from real_agents.sandbox import Sandbox

# Where `.ci/real-agents` installed the CLIs. No other copy is ever run.
INSTALLED = os.environ.get("LOOPDECK_REAL_AGENTS")
collect_ignore_glob = [] if INSTALLED else ["test_*.py"]


@pytest.fixture(params=CLIS, ids=lambda cli: cli.name)
def bare_rig(request, tmp_path):
    """Before `loopdeck install`."""
    packages = Path(INSTALLED).resolve() / "node_modules"
    # Of Claude's builds, the one for glibc sorts before the one for musl.
    programs = {cli.name: min(packages.glob(cli.program)) for cli in CLIS}
    with (
        closing(Sandbox(tmp_path / "home", packages, programs)) as sandbox,
        closing(Model(sandbox.listener)) as model,
    ):
        rig = Rig(request.param, sandbox, model)
        yield rig
        print(rig.account())


@pytest.fixture
def rig(bare_rig):
    bare_rig.install()
    yield bare_rig
    # A fault never blocks the agent, so nothing else would show it.
    fault = bare_rig.project / ".loopdeck" / HOOK_FAULT
    assert not fault.exists(), fault.read_text()
