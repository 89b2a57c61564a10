from contextlib import closing

import pytest

from support.faults import Scene


@pytest.fixture
def scene(project, monkeypatch):
    monkeypatch.chdir(project.root)
    with closing(Scene(project)) as scene:
        yield scene
