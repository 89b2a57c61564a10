"""Runs in the sandbox: asks Codex for the hashes of the project's hooks, and approves them."""

import json
import subprocess
from pathlib import Path


def ask(server, method, **params):
    print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin)
    server.stdin.flush()
    return next(a for a in map(json.loads, server.stdout) if a.get("id") == method)["result"]


def main():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["codex", "app-server"], **pipes) as server:
        ask(server, "initialize", clientInfo={"name": "tests", "version": "0"})
        (project,) = ask(server, "hooks/list", cwds=[str(Path.cwd())])["data"]
        server.communicate()
    assert project["hooks"], project
    with (Path.home() / ".codex" / "config.toml").open("a") as settings:
        for hook in project["hooks"]:
            settings.write(f'[hooks.state."{hook["key"]}"]\n')
            settings.write(f'trusted_hash = "{hook["currentHash"]}"\n')


if __name__ == "__main__":
    main()
