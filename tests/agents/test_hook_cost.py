"""The start of a session and the end of a turn, without loading the loop or looking at the tree."""

import subprocess

from support import proving
from support.commands import EXECUTABLE, FileAgent, succeed
from support.hooks import Cli, context


def loads_models(cli, name):
    hook = subprocess.run(
        [f"{EXECUTABLE}-hook", cli.agent],
        cwd=cli.project.root,
        env=cli.environment | {"PYTHONPROFILEIMPORTTIME": "1"},
        input=cli.payload(name),
        capture_output=True,
        text=True,
        check=True,
    )
    assert "loopdeck.core.live.state" in hook.stderr
    return "pydantic" in hook.stderr


def test_the_briefing_follows_the_loop_whoever_writes_it(project):
    proving.begin(project, tests="make check")
    (cli := Cli(project)).send("session_start")
    succeed(project, "task", "add", "T1", "Halve numbers")
    assert not loads_models(Cli(project, session="two"), "session_start")
    briefing = context(cli.send("session_start"))
    assert "`make check`" in briefing
    assert "T1 (pending): Halve numbers" in briefing

    FileAgent(project).write(task="Another goal")
    assert "Another goal" in context(cli.send("session_start"))
    assert not loads_models(cli, "session_start")


def test_the_tree_is_looked_at_only_if_a_command_may_have_written_since_the_check(project):
    proving.begin(project, tests="make check")
    (cli := Cli(project)).prompt()
    cli.shell("python generate.py")
    cli.shell("make check")
    assert not loads_models(cli, "turn_end")

    cli.shell("make check")
    cli.shell("python generate.py")
    assert loads_models(cli, "turn_end")

    cli.send("before_shell", tool_input={"command": "python generate.py"})  # and it runs on
    cli.shell("make check")
    assert loads_models(cli, "turn_end")
