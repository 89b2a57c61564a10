"""A small project with real tests, and the commands that judge it."""

import json
import sys

from support.commands import call, succeed
from support.git import write

PYTEST = f"{sys.executable} -m pytest -q -p no:cacheprovider"
SOURCE = "def add(a, b):\n    return a + b\n\n\ndef half(n):\n    return n / 2\n"
BROKEN = SOURCE.replace("a + b", "a - b")
TEST_ADD = "def test_add():\n    assert add(2, 2) == 4\n"
TESTS = f"""\
import pytest

from calc import add, half


{TEST_ADD}

def test_half():
    assert half(1) == 0.5
"""


def set_gates(project, **gates):
    lines = (f"{name} = {json.dumps(value)}" for name, value in gates.items())
    project.settings.write_text("\n".join(["[gates]", *lines]))


def begin(project, source=SOURCE, **gates):
    # Only pytest's own plugins, which makes each run several times quicker.
    set_gates(project, **(gates or {"tests": f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTEST}"}))
    write(project.root, {"calc.py": source, "test_calc.py": TESTS})
    succeed(project, "init", "Add numbers")


def edit(project, name, old, new):
    text = (project.root / name).read_text()
    assert old in text
    (project.root / name).write_text(text.replace(old, new))
    for cached in project.root.glob("__pycache__/*"):
        cached.unlink()  # Python trusts a cache of the same size and second


def verify(project, *options):
    result = call(project, "verify", "--json", *options)
    assert result.out, result.err
    return json.loads(result.out)


def status(project):
    return json.loads(succeed(project, "status", "--json"))


def proof(project):
    return status(project)["supervisor"]["proof"]


def alerts(project):
    return [alert["kind"] for alert in status(project)["supervisor"]["alerts"]]


def issues(project):
    return [(i["number"], i["location"], i["fixed"]) for i in status(project)["issues"]]
