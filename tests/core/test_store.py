import json
import os
import subprocess

import pytest

from loopdeck.core.errors import BadInput, Refused, Unreadable
from loopdeck.core.project import Project
from loopdeck.core.stop import emergency_stop
from loopdeck.core.store import codec, files, journal, store
from loopdeck.core.store.store import Store
from loopdeck.core.supervisor import Supervisor
from support.commands import FileAgent, example, history, read_file, shown, snapshot, write_file

BROKEN = [b"", b'{"task": "Goal", "tasks": [{"id', b'{"phase": "lunch"}', b"\0" * 64, None]


@pytest.fixture
def operator(project, monkeypatch):
    monkeypatch.setattr(store, "_WRITER_PATIENCE", 0)
    operator = Supervisor(project)
    operator.init("Goal")
    operator.add_task("T1", "First")
    return operator


def break_file(project, data):
    project.state.unlink() if data is None else project.state.write_bytes(data)


def archived(project):
    return [path.read_bytes() for path in sorted(project.archive.iterdir())]


@pytest.mark.parametrize("data", BROKEN)
def test_a_broken_file_leaves_the_last_good_state_and_is_not_overwritten(project, operator, data):
    break_file(project, data)
    for reader in (operator.store, Store(project)):
        reading = reader.read()
        assert reading.fault.startswith(".loopdeck/loop.json")
        assert reading.loop.get_task("T1")
    with pytest.raises(Unreadable, match="loopdeck restore"):
        operator.add_task("T2", "Second")
    operator.store.sync()
    emergency_stop(project, "operator", "enough")
    assert files.read_if_present(project.state) == data
    assert Store(project).read().stop == "enough"


@pytest.mark.parametrize("data", BROKEN)
def test_restore_brings_back_the_last_good_state_and_keeps_the_broken_file(project, operator, data):
    break_file(project, data)
    Supervisor(project).restore()
    assert [task["id"] for task in read_file(project)["tasks"]] == ["T1"]
    assert data is None or archived(project) == [data]
    with pytest.raises(Refused, match="nothing to restore"):
        operator.restore()


def test_init_does_not_overwrite_a_file_that_it_cannot_read(project, operator):
    project.state.write_text("{")
    with pytest.raises(Unreadable):
        operator.init("Other")
    assert project.state.read_text() == "{"


def test_a_command_waits_for_a_writer_who_is_halfway_through(project, operator, monkeypatch):
    whole = project.state.read_bytes()
    project.state.write_bytes(whole[:40])
    monkeypatch.setattr(store, "_WRITER_PATIENCE", 20)
    monkeypatch.setattr(store.time, "sleep", lambda _: project.state.write_bytes(whole))
    operator.add_task("T2", "Second")
    assert len(read_file(project)["tasks"]) == 2


def test_an_agent_that_writes_during_a_command_loses_nothing(project, operator):
    agent = FileAgent(project)
    with operator.store.edit("operator") as draft:
        draft.loop.record_commit("abc")
        draft.tell("commit", "committed")
        agent.write(phase="plan")
    assert read_file(project)["phase"] == "plan"
    assert (shown(project).phase, shown(project).last_commit) == ("plan", "abc")


def test_a_rewrite_that_keeps_size_and_times_is_noticed(project, operator, monkeypatch):
    monkeypatch.setattr(files, "signature_of", lambda stat: (stat.st_ino, stat.st_size, 1, 1))
    with operator.store.edit("operator") as draft:
        draft.tell("loop", "changed")
        project.state.write_text(project.state.read_text().replace("Goal", "Gaol"))
    assert read_file(project)["task"] == "Gaol"


def test_a_new_loop_archives_the_old_whoever_starts_it(project, operator):
    operator.init("Second")
    operator.add_task("T2", "Of the second")
    write_file(project, {"id": "foreign", "task": "Third"})
    operator.store.sync()
    old = [json.loads(data) for data in archived(project)]
    assert [(o["task"], o["tasks"][0]["id"]) for o in old] == [("Goal", "T1"), ("Second", "T2")]
    assert (shown(project).task, shown(project).tasks) == ("Third", [])


def test_unknown_fields_survive_a_command_at_every_level(project):
    document = example("revalidating")

    def holders(loop):
        lists = (loop["tasks"], loop["batches"], loop["issues"])
        return [loop, loop["last_verification"], *(entries[0] for entries in lists)]

    for holder in holders(document):
        holder["mine"] = {"kept": [None, ""]}
    write_file(project, document)
    operator = Supervisor(project)
    operator.add_task("T7", "Joins the first batch")
    operator.edit_task("T1", description="Reworded")
    operator.mark_issue(1, fixed=False)
    assert [holder["mine"] for holder in holders(read_file(project))] == [{"kept": [None, ""]}] * 5


def test_the_store_ignores_itself_in_git(project, operator):
    subprocess.run(["git", "init", "-q"], cwd=project.root, check=True)
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=project.root) == b""


def test_a_later_format_is_left_alone_but_cannot_prevent_a_stop(project, operator):
    assert (project.store / "version").read_text() == "1\n"
    (project.store / "version").write_text("2\n")
    before = snapshot(project.root)
    for attempt in (Store(project).read, operator.advance):
        with pytest.raises(BadInput, match="format version 2"):
            attempt()
    assert snapshot(project.root) == before
    assert emergency_stop(project, "operator").startswith("stopped")
    assert project.stop_flag.exists()


def test_an_oversized_file_is_refused_unread(project, operator):
    os.truncate(project.state, 65 * 2**20)
    assert Store(project).read().fault.endswith("65.0 MB, and the limit is 64 MB")


def test_a_command_does_not_write_what_could_not_be_read_back(project, operator, monkeypatch):
    monkeypatch.setattr(codec, "MOST_BYTES", project.state.stat().st_size)
    operator.advance()
    operator.add_task("T2", "Fits")  # once the indentation is gone
    with pytest.raises(Refused, match="too large"):
        operator.add_task("T3", "long" * 500)
    assert len(shown(project).tasks) == 2


def test_a_pipe_in_place_of_the_file_is_not_waited_for(project, operator):
    project.state.unlink()
    os.mkfifo(project.state)
    assert "not a regular file" in Store(project).read().fault


def test_a_linked_state_file_stays_linked_and_keeps_its_mode(project, operator):
    agents_own = project.state.replace(project.root / "agent.json")
    agents_own.chmod(0o600)
    project.state.symlink_to(agents_own)
    Supervisor(Project.find(project.state)).add_task("T2", "Second")
    assert "Second" in agents_own.read_text()
    assert agents_own.stat().st_mode & 0o777 == 0o600
    assert history(project)[-1] == ("operator", "added T2 Second")


@pytest.mark.parametrize("line", [0, 1, 2])
def test_a_damaged_ledger_does_not_stand_in_the_way(project, operator, line):
    FileAgent(project).write(phase="plan")
    lines = project.ledger.read_text().splitlines()
    lines[line] = "{"
    project.ledger.write_text("\n".join(lines))
    Supervisor(project).add_task("T2", "Second")
    assert (shown(project).phase, len(shown(project).tasks)) == ("plan", 2)


def test_the_journal_tells_who_did_what_once(project, operator):
    agent = FileAgent(project)
    agent.change_task("T1", status="done")
    agent.add("issues", description="Slow")
    agent.write(phase="verify")
    emergency_stop(project, "operator", "enough")
    agent.write()
    operator.store.sync()
    assert history(project) == [
        ("operator", "began “Goal”, now in Design"),
        ("operator", "added T1 First"),
        ("agent", "finished T1 First"),
        ("agent", "reported #1 Slow"),
        ("agent", "moved to Verify"),
        ("operator", "stopped (enough): no agent process is known: only the flag is set"),
    ]


def test_a_large_foreign_change_is_one_line(project, operator):
    FileAgent(project).write(issues=["Slow"] * 1200)
    operator.store.sync()
    assert history(project)[2:] == [("agent", "reported 1,200 issues")]


def test_a_torn_last_line_costs_only_itself(project, operator):
    before = history(project)
    with project.journal.open("ab") as file:
        file.write(b'{"at": "20')
    assert history(project) == before
    operator.advance()
    assert history(project)[-1] == ("operator", "moved to Plan")


def test_the_journal_is_bounded_and_a_follower_keeps_up(project, monkeypatch):
    monkeypatch.setattr(journal.disk, "MOST_JOURNAL_BYTES", 1000)
    follower = journal.JournalReader(project)
    for number in range(100):
        journal.record(project, "operator", "note", str(number))
        numbers = [int(journal.parse_event(line).text) for line in follower.read()]
        assert numbers == list(range(numbers[0], number + 1))
    assert 10 <= len(numbers) <= 25
    assert sum(path.stat().st_size for path in project.store.glob("journal*")) < 2200
