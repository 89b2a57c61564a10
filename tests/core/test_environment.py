import subprocess
import sys
from pathlib import Path

import pytest

from loopdeck.core.verify.environment import gate_environment, own_environments
from loopdeck.core.verify.planning import plan_gates
from loopdeck.core.verify.stacks.folder import Folder


def install(folder, name="tool"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\necho '{folder}'\n")
    (folder / name).chmod(0o755)


@pytest.fixture
def own(tmp_path):
    install(tmp_path / "own" / "bin")
    return tmp_path / "own"


@pytest.mark.parametrize(
    ("entries", "active", "launches", "kept"),
    [
        pytest.param(0, False, "", False, id="pipx"),
        pytest.param(1, False, "", False, id="uvx"),
        pytest.param(1, True, "1", False, id="uv run"),
        pytest.param(2, True, "2", False, id="uv run within uv run"),
        pytest.param(1, True, "", True, id="activated"),
        pytest.param(2, True, "1", True, id="activated, then uv run"),
    ],
)
def test_our_environment_stays_only_if_the_user_works_in_it(
    project, own, entries, active, launches, kept
):
    inherited = {"PATH": f"{own}/bin/:" * entries + "/usr/bin", "UV_RUN_RECURSION_DEPTH": launches}
    if active:
        inherited["VIRTUAL_ENV"] = str(own)
    environment = gate_environment(Folder(project.root), inherited, [own])
    assert environment["PATH"] == (f"{own}/bin/:/usr/bin" if kept else "/usr/bin")
    assert ("VIRTUAL_ENV" in environment) == kept


def test_our_environment_stays_if_it_is_the_projects(project):
    own = project.root / "env"
    install(own / "bin")
    environment = gate_environment(Folder(project.root), {"PATH": f"{own}/bin"}, [own])
    assert environment["PATH"] == f"{own}/bin"


def test_the_rest_is_inherited(project, own):
    inherited = {"PATH": "/theirs/bin:/usr/bin", "VIRTUAL_ENV": "/theirs", "TOKEN": "x"}
    environment = gate_environment(Folder(project.root), inherited, [own])
    assert environment == {**inherited, "PYTHONUNBUFFERED": "1"}


@pytest.mark.parametrize("folder", [".venv/bin", "venv/bin", "node_modules/.bin"])
@pytest.mark.parametrize("in_workspace", [False, True])
def test_the_projects_tools_come_first(project, own, monkeypatch, folder, in_workspace):
    home = project.root.parent if in_workspace else project.root
    (home / ".git").mkdir()
    install(home / folder)
    monkeypatch.setenv("PATH", f"{own}/bin")
    found = subprocess.check_output("tool", shell=True, env=plan_gates(project).environment)
    assert found.decode().strip() == str(home / folder)


def test_a_project_with_its_own_lock_file_does_not_borrow_a_venv(project):
    (project.root.parent / ".git").mkdir()
    install(project.root.parent / ".venv" / "bin")
    (project.root / "poetry.lock").touch()
    assert "VIRTUAL_ENV" not in gate_environment(Folder(project.root), {}, [])


def test_a_system_python_is_never_ours():
    prefix = Path(sys.prefix).resolve()
    assert (prefix in own_environments()) == (sys.prefix != sys.base_prefix)
