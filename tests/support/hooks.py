"""Plays a CLI's side of the hooks, with its captured payloads and the real executable."""

import json
import os
import subprocess
from pathlib import Path

from support import proving
from support.commands import EXECUTABLE

PAYLOADS = Path(__file__).parents[1] / "fixtures" / "payloads"


def refusal(answer):
    """The reason, if a tool was denied."""
    if "stopReason" in answer and "hookSpecificOutput" not in answer:
        return answer["stopReason"]
    if answer.get("decision") == "deny":
        return answer["reason"]
    return answer.get("hookSpecificOutput", {}).get("permissionDecisionReason")


def context(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def states(project):
    return {a["name"]: a["state"] for a in proving.status(project)["supervisor"]["agents"]}


class Cli:
    def __init__(self, project, agent="claude", session="one"):
        self.project, self.agent, self.session = project, agent, session
        self.environment = {"PATH": os.environ["PATH"]}
        project.store.mkdir(exist_ok=True)

    def payload(self, name, **fields):
        text = (PAYLOADS / self.agent / f"{name}.json").read_text()
        captured = json.loads(text.replace("/home/dev/project", str(self.project.root)))
        return json.dumps({**captured, "session_id": self.session, **fields})

    def begin(self, data):
        hook = subprocess.Popen(
            [f"{EXECUTABLE}-hook", self.agent],
            cwd=self.project.root,
            env=self.environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        with hook.stdin:
            hook.stdin.write(data)
        return hook

    @staticmethod
    def finish(hook):
        with hook.stdout:
            output = hook.stdout.read()
        assert hook.wait() == 0
        return json.loads(output or "{}")

    def send(self, name, **fields):
        return self.finish(self.begin(self.payload(name, **fields)))

    def prompt(self, text="Add numbers"):
        return self.send("user_prompt", prompt=text)

    def edit(self, name, text="x = 1\n"):
        """Returns the reason if it was refused."""
        path = self.project.root / name
        given = {"file_path": str(path)}
        if self.agent == "codex":
            given = {"command": f"*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch"}
        if reason := refusal(self.send("before_write", tool_input=given)):
            return reason
        path.write_text(text)
        self.send("after_write", tool_input=given)
        return None

    def edit_many(self, count):
        for number in range(count):
            assert self.edit(f"file{number}.py") is None

    def shell(self, command, *, ok=True):
        """Reports a command without running it. Returns the reason if it was refused."""
        given = {"command": command}
        if reason := refusal(self.send("before_shell", tool_input=given)):
            return reason
        self.send("after_shell_ok" if ok else "after_shell_failed", tool_input=given)
        return None

    def todos(self, **statuses):
        todos = [{"content": text, "status": status} for text, status in statuses.items()]
        return self.send("after_todos", tool_input={"todos": todos})

    def end_turn(self):
        """Returns the reason if it was sent back."""
        answer = self.send("turn_end")
        return answer["reason"] if answer.get("decision") == "block" else None
