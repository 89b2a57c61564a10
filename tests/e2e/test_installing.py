"""loopdeck as users get it, run far from the checkout."""

import shutil
import subprocess
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]


def uv(*arguments):
    subprocess.run(["uv", "--quiet", *map(str, arguments)], check=True)


def wheel(folder):
    uv("build", CHECKOUT, "--out-dir", folder)  # builds the wheel from the sdist
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return f"git+{CHECKOUT.as_uri()}"


@pytest.mark.skipif(not shutil.which("uv"), reason="uv is not installed")
@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_runs_in_a_project_that_has_its_own_core(source, project, tmp_path):
    uv("venv", tmp_path / "env")
    uv("pip", "install", "--python", tmp_path / "env", source(tmp_path / "dist"))
    for package in ("core", "tui", "themes", "cli", "agents"):
        (project.root / package).mkdir()
        (project.root / package / "__init__.py").write_text("raise SystemExit('the wrong one')")
    project.settings.write_text('[gates]\ntests = "true"')

    for arguments in (["init", "Installed"], ["verify"], ["screenshot", "../shot.svg"]):
        subprocess.run(
            [tmp_path / "env/bin/loopdeck", *arguments],
            cwd=project.root,
            env={"PATH": "/usr/bin:/bin", "PYTHONPATH": str(project.root)},
            check=True,
        )
    assert "verified" in (tmp_path / "shot.svg").read_text()
