"""Each key that changes something, pressed through Pilot on a real store."""

import sys
from contextlib import nullcontext

import psutil
import pytest

from loopdeck import IssueVerdict, LoopPhase, TaskStatus
from loopdeck.core.store.store import Store
from loopdeck.core.supervisor import Supervisor
from loopdeck.tui.actions import ACTIONS
from support import scenes
from support.pilot import dashboard, synchronously


def stored(project):
    return Store(project).read().loop


@synchronously
async def test_n_starts_a_loop_and_then_advances_it(project):
    async with dashboard(project) as you:
        await you.press("n", "enter")
        await you.sees("The goal is empty")
        await you.press(*"Ship it", "enter")
        await you.sees("▶ Design")
        await you.press("n", "n")
        await you.sees("▶ Implement")
    assert (stored(project).task, stored(project).phase) == ("Ship it", LoopPhase.IMPLEMENT)


@synchronously
async def test_a_key_that_cannot_act_says_why(project):
    scenes.done(project)
    async with dashboard(project) as you:
        for key, reason in [
            ("n", "already done"),
            ("r", "Nothing to resume"),
            ("R", "needs no restoring"),
            ("c", "Select an issue"),
            ("m", "Select a task"),
            ("e", "Select an issue or a task"),
        ]:
            await you.press(key)
            await you.is_told(reason)


@synchronously
async def test_a_adds_a_task_with_the_suggested_id(project):
    scenes.implementing(project)
    async with dashboard(project) as you:
        await you.press("a", *"Load", "tab", "tab", *"a b.py, c", "tab", *"T6 T4", "enter")
        await you.sees("Batch 4")
    task = stored(project).get_task("T7")
    assert (task.description, task.touches_files) == ("Load", ["a b.py", "c"])
    assert task.depends_on == ["T6", "T4"]


@synchronously
async def test_a_refused_task_keeps_the_form_and_a_reload_does_too(project):
    scenes.implementing(project)
    async with dashboard(project) as you:
        await you.press("a", *"[/] x")
        Supervisor(project).add_task("T7", "[/] Got there first")
        await you.until(lambda: len(you.loop.tasks) == 7)
        await you.press("enter")
        await you.sees("Duplicate task id T7")
        await you.press("tab", *"T8", "enter")
        await you.is_told("Added T8 [/] x")


@synchronously
async def test_m_marks_and_removes_a_task(project):
    scenes.implementing(project)
    async with dashboard(project) as you:
        await you.press("m", "d")
        await you.until(lambda: you.loop.get_task("T3").status is TaskStatus.DONE)
        await you.press("m", "x")
        await you.is_told("T3 is needed by T6")
        await you.press("j", "m", "x")
        await you.until(lambda: you.loop.get_task("T4") is None)


@synchronously
async def test_jumping_and_starting_anew(project):
    scenes.implementing(project)
    async with dashboard(project) as you:
        await you.press("P", "6")
        await you.sees("▶ Fix")
        assert "– Verify" in you.text()
        await you.press("N", *"Next", "enter")
        await you.sees("No tasks yet")
    assert len(list(project.archive.iterdir())) == 1


@pytest.mark.parametrize(
    ("key", "verdict"),
    [
        ("c", IssueVerdict.CONFIRMED),
        ("f", IssueVerdict.FALSE_POSITIVE),
        ("d", IssueVerdict.DEFERRED),
        ("i", IssueVerdict.NEEDS_CONTEXT),
    ],
)
@synchronously
async def test_verdicts(project, key, verdict):
    scenes.write_state(project, scenes.example("revalidating.json"))
    async with dashboard(project) as you:
        await you.press("3", "j", "j", key)
        await you.until(lambda: you.loop.get_issue(5).verdict is verdict)


@synchronously
async def test_an_issue_can_be_marked_from_its_details(project):
    scenes.write_state(project, scenes.example("revalidating.json"))
    async with dashboard(project) as you:
        await you.press("3", "enter", "F")
        await you.until(lambda: "✓ fixed  reproducible" in you.text())
        await you.press("F")
        await you.sees("● confirmed  reproducible")


@pytest.mark.parametrize("opening", [["X"], ["ctrl+x"], ["a", "ctrl+x"], ["/", "ctrl+x"]], ids=str)
@synchronously
async def test_stop_and_resume(project, opening):
    scenes.implementing(project)
    async with dashboard(project) as you:
        await you.press(*opening, *"no", "enter")
        await you.is_told("no agent process is known")
        assert project.stop_flag.read_text() == "no\n"
        await you.press("escape")
        await you.sees("STOPPED  no")
        await you.press("n")
        await you.is_told("stopped")
        await you.press("r")
        await you.until(lambda: "STOPPED" not in you.text())
    assert not project.stop_flag.exists()


@synchronously
async def test_escape_calls_off_a_stop(project):
    scenes.implementing(project)
    async with dashboard(project) as you:
        await you.press("X", "escape", "n")
        await you.sees("▶ Verify")
    assert not project.stop_flag.exists()


@synchronously
async def test_resume_at_the_iteration_limit_offers_more(project):
    scenes.write_state(project, {"task": "x", "phase": "fix", "iteration": 2, "max_iterations": 2})
    async with dashboard(project) as you:
        await you.press("n")
        await you.sees("STOPPED  Reached the maximum of 2")
        await you.press("r", "enter")
        await you.sees("iteration 2/4")
        await you.press("n")
        await you.sees("iteration 3/4")


@synchronously
async def test_v_runs_the_gates_live_and_again_cancels_them(project):
    scenes.fresh(project)
    project.settings.write_text('[gates]\ntests = "echo pid $$ && exec sleep 600"')
    async with dashboard(project) as you:
        await you.press("v")
        await you.until(lambda: you.app.view.checks and you.app.view.checks[0].log.length)
        gate = psutil.Process(int(you.app.view.checks[0].log.line(0).split()[1]))
        await you.sees(f"pid {gate.pid}")
        await you.press("v")
        await you.until(lambda: not you.app.view.verifying and not you.app.workers)
        assert not gate.is_running()
        assert you.loop.last_verification is None

        project.settings.write_text('[gates]\ntests = "true"')
        await you.press("v")
        await you.sees("✓ verified")


@synchronously
async def test_v_without_gates_says_so(project):
    scenes.fresh(project)
    async with dashboard(project) as you:
        await you.press("v")
        await you.is_told("There are no gates here")


@synchronously
async def test_restoring_a_broken_file(project):
    scenes.broken(project)
    async with dashboard(project) as you:
        await you.press("n")
        await you.is_told("line 3, column 12")
        await you.press("R")
        await you.until(lambda: "BROKEN" not in you.text())
    assert len(stored(project).tasks) == 6


@synchronously
async def test_e_opens_the_location_in_the_editor(project, monkeypatch):
    scenes.revalidating(project)
    note = "import sys; open('../opened', 'w').write(repr(sys.argv[1:]))"
    monkeypatch.setenv("EDITOR", f'{sys.executable} -c "{note}"')
    async with dashboard(project) as you:
        monkeypatch.setattr(you.app, "suspend", nullcontext)  # Pilot has no terminal to hand over
        await you.press("3", "e")
    opened = (project.root.parent / "opened").read_text()
    assert opened == repr(["+3", str(project.root / "api/bucket.py")])


@synchronously
async def test_read_only_refuses_every_change_and_writes_nothing(project):
    state = scenes.example("revalidating.json")
    scenes.write_state(project, state)
    async with dashboard(project, read_only=True) as you:
        await you.press("3")
        for key in [key for action in ACTIONS.values() if action.changes for key in action.keys]:
            you.app.clear_notifications()
            await you.press(key)
            assert "read-only" in you.told(), key
        scenes.write_state(project, {**state, "phase": "fix"})
        await you.sees("agent    moved to Fix")
    assert list(project.root.rglob("*")) == [project.store, project.state]
