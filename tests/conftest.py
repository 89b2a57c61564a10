import pytest
from hypothesis import settings

from loopdeck.core.project import Project

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def config(tmp_path_factory, monkeypatch):
    """A folder of the test's own, in place of the person's settings."""
    home = tmp_path_factory.mktemp("config")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    (home / "loopdeck").mkdir()
    return home / "loopdeck"


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "project"
    root.mkdir()
    return Project.at(root)
