"""A small project in a sandbox, with one real CLI, the scripted model and this loopdeck."""

import json

from support.waiting import wait_for

VERIFIER = "sh check.sh"
FAILURE = "the answer is not 42"
_CHECK = f"""\
echo ran >> runs.log
grep -qs 42 answer.py || {{ echo '{FAILURE}'; exit 1; }}
"""


class Rig:
    def __init__(self, cli, sandbox, model):
        self.cli, self.sandbox, self.model = cli, sandbox, model
        self.project = sandbox.project
        cli.set_up(sandbox, model.url)
        sandbox.write("project/check.sh", _CHECK)
        sandbox.write("project/loopdeck.toml", f'[gates]\ntests = "{VERIFIER}"\n')
        sandbox.write("project/.gitignore", "*.log\n")
        sandbox.succeed("git", "init", "-q")

    def install(self):
        """Do what a person does once: install, then approve the hooks."""
        self.loopdeck("install", self.cli.name)
        self.cli.approve_hooks(self.sandbox)

    def loopdeck(self, *arguments):
        return self.sandbox.succeed("loopdeck", *arguments)

    def status(self):
        return json.loads(self.loopdeck("status", "--json"))

    def start(self, prompt="Find the answer"):
        return self.sandbox.start(*self.cli.command(prompt))

    def converse(self, *steps, prompt="Find the answer"):
        """Run the CLI to its end. Returns what the model was told after each of its replies."""
        first = len(self.model.heard)
        self.model.script(*steps)
        self.sandbox.succeed(*self.cli.command(prompt))
        return self.model.heard[first + 1 :]

    def wait_for(self, condition):
        return wait_for(condition, timeout=60)

    def edits(self, count):
        return [self.cli.write(f"part{n}.py", f"part = {n}") for n in range(1, count + 1)]

    def fix(self):
        """The edit that makes the verifier pass."""
        return self.cli.write("answer.py", "answer = 42")

    def verifier_runs(self):
        log = self.project / "runs.log"
        return len(log.read_text().splitlines()) if log.exists() else 0

    def account(self):
        """What happened, for whoever reads a failure."""
        heard = [f"--- request {n}\n{text[-1200:]}" for n, text in enumerate(self.model.heard)]
        printed = [f"--- {p.folder}\n{p.output()}" for p in self.sandbox.processes]
        return "\n".join(heard + printed)
