import json
import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from loopdeck.core.processes.marks import AGENT_VARIABLE, Mark, project_key
from loopdeck.core.processes.registry import Role, inside_agent, live_agents, register
from loopdeck.core.processes.stop import end_processes
from loopdeck.core.project import Project
from support.processes import Playground, python
from support.waiting import wait_for


@pytest.fixture
def sleeping(project):
    with closing(Playground(project)) as playground:
        yield playground.start(["sleep", "300"])


def test_reading_writes_nothing_and_imports_nothing_heavy(project):
    code = """
from loopdeck.core.processes.registry import live_agents
assert live_agents(project) == []
assert not {"psutil", "pydantic"} & set(sys.modules)
"""
    subprocess.run(python(code, project), check=True)
    assert not project.store.exists()


def test_an_agent_is_live_until_it_is_a_zombie(project, sleeping):
    path = register(project, Role.AGENT, "my\x1bagent", sleeping.pid)
    assert [(a.name, a.pid) for a in live_agents(project)] == [("my\ufffdagent", sleeping.pid)]
    sleeping.kill()
    wait_for(lambda: not live_agents(project))
    register(project, Role.STOPPER, "stop", os.getpid())
    assert not path.exists()


def test_an_agent_known_only_by_pid_is_ended(project, sleeping):
    register(project, Role.AGENT, "hooked", sleeping.pid)
    assert end_processes(project).summary == "ended 1 process"


@pytest.mark.parametrize(
    "change",
    [
        {"identity": 1},
        {"boot": "an earlier one"},
        {"namespace": "a container"},
        {"pid": -1},
        {"pid": 10**30},
        {"pid": "1"},
        {"since": float("nan")},
        {"name": None},
        {"role": []},
    ],
    ids=str,
)
def test_a_doubtful_record_leads_to_no_signal(project, sleeping, change):
    path = register(project, Role.AGENT, "agent", sleeping.pid)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert live_agents(project) == []
    assert end_processes(project).count == 0
    assert sleeping.poll() is None


def test_a_copied_store_leads_to_no_signal(project, sleeping, tmp_path):
    register(project, Role.AGENT, "agent", sleeping.pid)
    copy = Project.at(shutil.copytree(project.root, tmp_path / "copy"))
    assert live_agents(copy) == []
    assert end_processes(copy).count == 0
    assert sleeping.poll() is None


def test_junk_is_passed_over(project, sleeping):
    register(project, Role.AGENT, "agent", sleeping.pid)
    for number, junk in enumerate([b"", b"\xff", b"[]", b"{}", b"null", b"[" * 5000]):
        (project.processes / f"{number}.json").write_bytes(junk)
    (project.processes / "folder.json").mkdir()
    os.mkfifo(project.processes / "pipe.json")
    assert len(live_agents(project)) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux derives start times from boot")
def test_a_record_survives_a_clock_jump(project, sleeping, monkeypatch):
    register(project, Role.AGENT, "agent", sleeping.pid)
    monkeypatch.setattr("psutil._pslinux.boot_time", lambda: 12345.0)
    assert len(live_agents(project)) == 1


def test_inside_agent_is_about_this_project(project, tmp_path, monkeypatch):
    monkeypatch.setenv(AGENT_VARIABLE, "junk")
    assert not inside_agent(project)
    monkeypatch.setenv(AGENT_VARIABLE, str(Mark(False, project_key(project), 7).number))
    assert inside_agent(project)
    assert not inside_agent(Project.at(tmp_path))
