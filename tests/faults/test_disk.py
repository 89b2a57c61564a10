"""A disk that is full or read-only, and a store that is taken away."""

import json
import shutil

import pytest

from loopdeck.core.live.disk import append_to_journal
from loopdeck.core.processes.registry import live_agents
from loopdeck.core.store.exchange import exchange
from loopdeck.core.store.store import Store
from support.commands import EXECUTABLE, FileAgent, shown, succeed
from support.driving import HANG
from support.faults import read_only, without_privileges
from support.waiting import wait_for


def wrapped_agent(scene):
    wrap = scene.spawn(EXECUTABLE, "wrap", "--", "sleep", "600")
    wait_for(lambda: live_agents(scene.project))
    return wrap


def test_a_change_that_does_not_fit_is_refused_whole(scene):
    scene.faults = {"FSIZE": 100}
    attempt = scene.attempt("command")
    assert "loop.json: File too large" in attempt.said
    assert not attempt.is_kept()
    assert not list(scene.project.store.glob(".*.draft"))
    scene.check(attempt)


@pytest.mark.parametrize("writer", ["command", "say"])
def test_a_change_that_fits_is_acknowledged_although_its_history_does_not(scene, writer):
    append_to_journal(str(scene.project.store), [b"{}"] * 10_000)
    scene.faults = {"FSIZE": 20_000}
    scene.hooks.prompt()
    attempt = scene.attempt(writer)
    assert attempt.acknowledged, attempt.said
    scene.check(attempt)


def test_a_full_disk_does_not_lift_a_pause(scene):
    scene.hooks.send("before_write")
    succeed(scene.project, "pause")
    scene.faults = {"FSIZE": 0}
    hook = scene.spawn(f"{EXECUTABLE}-hook", "claude")
    hook.stdin.write(scene.hooks.payload("before_write"))
    hook.stdin.close()
    hook.stdin = None
    wait_for((scene.project.store / "live.json.draft").exists)
    succeed(scene.project, "stop", "Enough")
    assert "Enough" in hook.stdout.read()


def test_a_stop_on_a_full_disk_ends_the_agent_and_holds(scene):
    wrap = wrapped_agent(scene)
    scene.faults = {"FSIZE": 0}
    status, said = scene.loopdeck("stop")
    assert (status, "ended 1 process" in said) == (0, True), said
    assert wrap.wait(20)
    assert scene.loop.emergency_stopped


@pytest.mark.skipif(without_privileges() is None, reason="root cannot be refused a write")
def test_a_read_only_project_can_be_watched_and_its_agent_ended(scene):
    scene.prefix = without_privileges()
    wrap = wrapped_agent(scene)
    with read_only(scene.root):
        assert scene.loopdeck("status")[0] == 0
        assert "Permission denied" in scene.loopdeck("task", "add", "T2", "Work")[1]
        status, said = scene.loopdeck("stop")
    assert status == 1
    assert "The stop is not recorded" in said
    assert wrap.wait(20)


def test_a_dashboard_follows_a_store_that_is_deleted_and_replaced(scene):
    store = scene.project.store
    with scene.dashboard() as screen:
        assert screen.shows("Answer")
        store.rename(scene.notes / "removed")
        assert screen.shows("is missing")
        screen.press("R")
        wait_for(scene.project.state.exists, explain=lambda: screen.output[-2000:])
        store.rename(scene.notes / "restored")
        (other := scene.notes / "other").mkdir()
        (other / "loop.json").write_text(json.dumps({"task": "Quite another goal"}))
        shutil.copytree(other, store, dirs_exist_ok=True)
        assert screen.shows("Quite another goal")
        succeed(scene.project, "task", "add", "T5", "Newcomer")
        assert screen.shows("Newcomer")
        assert screen.quit() == []


def test_a_stop_reaches_an_agent_whose_store_was_deleted(scene):
    wrap = wrapped_agent(scene)
    shutil.rmtree(scene.project.store)
    assert "ended 1 process" in succeed(scene.project, "stop")
    assert wrap.wait(20)


def test_a_run_whose_store_is_deleted_ends_and_takes_its_agent_with_it(scene):
    scene.agent(T1=HANG)
    run = scene.spawn(*scene.command("--headless"))
    scene.until("hanging")
    shutil.rmtree(scene.project.store, ignore_errors=True)
    assert "Traceback" not in (said := run.communicate(timeout=20)[0])
    assert run.returncode == 1, said
    scene.wait_until_deserted()


def test_a_write_that_lands_just_before_a_mending_is_put_back(project, monkeypatch):
    succeed(project, "init", "Goal")
    agent = FileAgent(project)
    succeed(project, "task", "add", "T1", "Work")
    agent.write(task="First")
    late_writes = ["Second"]

    def exchange_too_late(*paths):
        if late_writes:
            agent.write(task=late_writes.pop())
        return exchange(*paths)

    monkeypatch.setattr("loopdeck.core.store.exchange.exchange", exchange_too_late)
    Store(project).sync()
    assert (shown(project).task, len(shown(project).tasks)) == ("Second", 1)
