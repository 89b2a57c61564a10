"""What the header says of an agent when its hooks leave something out."""

import json
import subprocess
import sys

import psutil
import pytest

from loopdeck.core.clock import timestamp
from support.commands import EXECUTABLE, history
from support.hooks import Cli, states


def test_a_question_that_claude_only_notifies_of_shows_once(project):
    (cli := Cli(project)).prompt()
    cli.send("before_shell", tool_input={"command": "make"})
    cli.send("permission_notification", notification_type="auth_success")
    assert states(project) == {"claude": "running"}
    for _ in range(2):
        cli.send("permission_notification")
        assert states(project) == {"claude": "permission"}
    assert history(project).count(("claude", "asks to use make")) == 1


CANCELLED = {"error": "[Operation Cancelled] Reason: Operation cancelled by user"}
NOTICES = {
    "claude": {"message": {"content": [{"text": "[Request interrupted by user for tool use]"}]}},
    "gemini": {"content": [{"functionResponse": {"response": CANCELLED}}]},
}


@pytest.mark.parametrize("agent", NOTICES)
@pytest.mark.parametrize("last", ["user_prompt", "before_shell", "permission_request"])
def test_an_interruption_that_fires_no_hook_leaves_it_waiting(project, tmp_path, agent, last):
    cli, transcript = Cli(project, agent), tmp_path / "transcript.jsonl"
    cli.prompt()
    cli.send(last, transcript_path=str(transcript))
    assert states(project) != {agent: "waiting"}
    notice = json.dumps({"type": "user", "timestamp": timestamp(), **NOTICES[agent]})
    transcript.write_text(f'torn"}}\n{notice}\n{{"type": "permission-mode"}}\n[]\n')
    assert states(project) == {agent: "waiting"}
    cli.send("user_prompt", transcript_path=str(transcript))
    assert states(project) == {agent: "working"}


ASKER = """
import subprocess, sys
for line in sys.stdin:
    if line.startswith("{"):
        hook = [f"{sys.argv[1]}-hook", "codex"]
        subprocess.run(hook, input=line, text=True, stdout=subprocess.DEVNULL)
    else:
        subprocess.Popen(["sleep", "300"], cwd=line.strip(), stdout=subprocess.DEVNULL)
    print(flush=True)
"""


def test_a_granted_command_shows_as_running_in_a_shared_daemon(project):
    cli, given = Cli(project, "codex"), {"command": "sleep 300"}
    with psutil.Popen(
        ["codex", "-c", ASKER, EXECUTABLE, "app-server"],
        executable=sys.executable,
        env=cli.environment | {"PYTHONHOME": sys.base_prefix},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as daemon:

        def after(line):
            print(line, file=daemon.stdin, flush=True)
            daemon.stdout.readline()
            return states(project)["codex"]

        try:
            after(cli.payload("user_prompt"))
            after(cli.payload("before_shell", tool_input=given))
            assert after(cli.payload("permission_request", tool_input=given)) == "permission"
            assert after("/") == "permission"  # another project's command
            assert after(project.root) == "running"
        finally:
            for child in daemon.children():
                child.kill()
