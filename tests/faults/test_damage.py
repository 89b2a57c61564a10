"""Contents that loopdeck did not write, and input past its limits."""

import json
import os
import sys

import pytest

from loopdeck.core.live.state import Changing, read_live
from loopdeck.core.store import files
from support import damage
from support.commands import EXECUTABLE, call, succeed

MEMORY = 200 * 2**20
capped = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")


def test_no_damage_to_the_records_fails_a_command_or_a_hook(scene):
    spared = (scene.project.state, scene.project.store / "version")  # these are refused by name
    whole = {path: path.read_bytes() for path in damage.furnish(scene) if path not in spared}
    kinds = {path: damage.wrecks(data) for path, data in whole.items()}
    for kind in range(1, 5):
        with damage.damaged(scene, {path: each[kind] for path, each in kinds.items()}):
            damage.try_everything(scene)
            assert "X" in [task.id for task in scene.loop.tasks]


@pytest.mark.parametrize(
    "forged",
    [
        {"paused": "no"},
        {"gate": {"edits": None}},
        {"sessions": [["one", {"since": 1e300}]]},
        {"messages": [{"number": "1"}]},
    ],
)
def test_a_live_record_of_the_wrong_shape_counts_as_empty(tmp_path, forged):
    (tmp_path / "live.json").write_text(json.dumps({"doing": "edit", **forged}))
    assert read_live(tmp_path).doing == ""


def test_a_damaged_note_does_not_jam_the_inbox(project):
    succeed(project, "init", "Goal")
    with Changing(project.store) as live:
        live.inbox = (None, {"kind": "new"}, {"kind": "edit", "who": "claude"})
        live.report("todos", "claude", session="", todos=[("a", "Sound", "")], whole=1, present=[])
    succeed(project, "task", "add", "T9", "Work")
    assert "Sound" in succeed(project, "task", "list")
    assert not read_live(project.store).inbox


def test_a_sealed_file_that_was_edited_counts_as_absent(tmp_path):
    files.seal(path := tmp_path / "tests.json", b'{"last": 3}')
    assert files.read_sealed(path) == b'{"last": 3}'
    path.write_bytes(path.read_bytes().replace(b'": 3', b'": null'))
    assert files.read_sealed(path) is None


def test_a_damaged_version_says_the_way_out_and_does_not_prevent_a_stop(project):
    succeed(project, "init", "Goal")
    (project.store / "version").write_bytes(b"\xff\x00")
    assert "version is damaged. Delete it" in call(project, "status").err
    succeed(project, "stop")
    assert project.stop_flag.exists()


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_a_flag_that_is_no_file_is_still_a_stop(project, make):
    succeed(project, "init", "Goal")
    make(project.stop_flag)
    assert json.loads(call(project, "status", "--json").out)["emergency_stopped"]


@capped
@pytest.mark.parametrize(
    ("name", "command", "words"),
    [
        (".loopdeck/loop.json", "status", "the limit is 64 MB"),
        (".loopdeck/ledger.jsonl", "status", "File too large"),
        (".loopdeck/journal.1.jsonl", "log", "added T1"),
        ("plan.md", "import plan.md", "the limit is 64 MB"),
    ],
)
def test_a_vast_file_is_never_read_whole(scene, name, command, words):
    with (scene.root / name).open("ab") as file:
        file.truncate(2**30)  # a hole, which takes no room
    scene.faults = {"DATA": MEMORY}
    assert words in scene.loopdeck(*command.split())[1]


@capped
def test_a_hook_lets_the_agent_pass_an_event_that_no_memory_holds(scene):
    with (event := scene.notes / "event").open("wb") as file:
        file.truncate(2**28)
    scene.faults = {"DATA": MEMORY}
    status, said = scene.execute("sh", "-c", f'exec {EXECUTABLE}-hook claude < "$0"', event)
    assert (status, "let the agent pass" in said) == (0, True)
