import json
import re
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from loopdeck.core.errors import BadInput, Unreadable
from loopdeck.core.settings import load_settings
from loopdeck.core.store import codec
from support import scenes
from support.commands import STATES, read_file, succeed


@pytest.fixture
def accepts(project):
    def check(name, document):
        return Draft202012Validator(json.loads(succeed(project, "schema", name))).is_valid(document)

    return check


def test_both_are_valid_and_describe_every_field(project):
    both = json.loads(succeed(project, "schema"))
    assert list(both) == ["state", "settings"]
    for name, schema in both.items():
        Draft202012Validator.check_schema(schema)
        assert schema == json.loads(succeed(project, "schema", name))
        for record in (schema, *schema["$defs"].values()):
            for key, field in record.get("properties", {}).items():
                meant = schema["$defs"].get(field.get("$ref", "").rpartition("/")[2], field)
                assert meant["description"], key


@pytest.mark.parametrize("scene", ["fresh", "revalidating", "stopped", "done"])
def test_what_loopdeck_writes(project, accepts, scene):
    getattr(scenes, scene)(project)
    assert accepts("state", read_file(project))
    assert accepts("state", json.loads(succeed(project, "status", "--json")))


@pytest.mark.parametrize("path", sorted(STATES.glob("*.json")), ids=lambda path: path.stem)
def test_what_agents_write(accepts, path):
    assert accepts("state", json.loads(path.read_text()))


@pytest.mark.parametrize(
    "document",
    [
        {"phase": "Re-Validate", "iteration": None, "blocker": "", "unknown": [1]},
        {"tasks": ["Write it", {"title": "Test it", "depends_on": "T1", "status": "IN PROGRESS"}]},
        {"tasks": [{"id": 1}, {"id": 2}], "batches": [[1], {"tasks": ["2"]}]},
        {"task": "", "issues": ["Slow", {"severity": "High", "verdict": None}]},
    ],
)
def test_loose_states_pass_both(accepts, document):
    codec.decode(json.dumps(document).encode())
    assert accepts("state", document)


@pytest.mark.parametrize(
    "document",
    [
        [],
        {"name": "a package"},
        {"phase": "undone"},
        {"task": ["a"]},
        {"task": "a", "max_iterations": 256},
        {"tasks": {"T1": "a"}},
        {"tasks": [7]},
        {"tasks": [{"status": "blocked"}]},
        {"tasks": [{"touches_files": [{}]}]},
        {"task": "a", "batches": [[{"id": "T1", "status": "blocked"}]]},
        {"task": "a", "issues": [{"number": -1}]},
        {"task": "a", "last_verification": {"issues": [{"severity": "dire"}]}},
    ],
    ids=str,
)
def test_bad_states_fail_both(accepts, document):
    with pytest.raises(Unreadable):
        codec.decode(json.dumps(document).encode())
    assert not accepts("state", document)


def test_the_documented_settings(accepts):
    manual = (Path(__file__).parents[2] / "docs" / "settings.md").read_text()
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert examples
    assert all(accepts("settings", tomllib.loads(text)) for text in ("", *examples))


@pytest.mark.parametrize(
    "text",
    [
        "gate.tests = 'a'",
        "gates.test = 'a'",
        "gates.tests = true",
        "gates.tests = ' '",
        "gates.timeout = 0",
        "gates.timeout = 1e9",
        "limits.minutes = '5'",
        "verification.edit_threshold = 0",
        "gates.tests = false\nverification.default_verifier_override = 'a'",
    ],
)
def test_bad_settings_fail_both(project, accepts, text):
    project.settings.write_text(text)
    with pytest.raises(BadInput):
        load_settings(project)
    assert not accepts("settings", tomllib.loads(text))
