import os
import shutil
from pathlib import Path

import pytest

from support.commands import EXECUTABLE, write_file

SHELLS = {
    "bash": ("--norc", 'eval "$(loopdeck completion bash)"'),
    "zsh": ("-f", 'autoload compinit; compinit -uD; eval "$(loopdeck completion zsh)"'),
    "fish": ("--no-config", "loopdeck completion fish | source"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(tmux, project, tmp_path, shell):
    if not (program := shutil.which(shell)):
        pytest.skip(f"{shell} is not installed")
    write_file(
        project,
        {
            "tasks": [{"id": "auth-client", "description": "One: two, three"}],
            "issues": [{"number": 417, "description": "Slow"}],
        },
    )
    (project.root / "kept-plan.json").write_text("{}")
    flag, set_up = SHELLS[shell]
    path = f"{Path(EXECUTABLE).parent}:{os.environ['PATH']}"
    environment = [f"HOME={tmp_path}", f"PATH={path}", "TERM=screen", "LANG=C.UTF-8"]
    tmux.start(["env", "-i", *environment, program, flag], project.root)
    tmux.keys(f"{set_up}; printf 'set%s\\n' up", "Enter")
    tmux.wait_text("setup")
    for typed, rest in [
        ("doct", "or"),
        ("task done au", "th-client"),
        ("issue fixed 4", "17"),
        ("--theme dar", "k"),
        ("kept", "-plan.json"),
    ]:
        tmux.keys("C-u", f"loopdeck {typed}", "Tab")
        tmux.wait_text(f"loopdeck {typed}{rest}")
