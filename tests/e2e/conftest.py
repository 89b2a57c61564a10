import shutil

import pytest

from support.tmux import Tmux


@pytest.fixture
def tmux(tmp_path):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    server = Tmux(tmp_path)
    yield server
    server.kill()
