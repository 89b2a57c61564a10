"""The dashboard while something else writes."""

import json
import shutil

import pytest

from loopdeck.core.store import journal
from loopdeck.core.supervisor import Supervisor
from support import scenes
from support.pilot import dashboard, synchronously


def plan(names):
    tasks = [{"id": name, "description": f"Job {name}."} for name in names]
    later = {"id": "Z", "description": "Job last", "depends_on": [names[-1]]}
    return {"task": "x", "phase": "plan", "tasks": [*tasks, later]}


@synchronously
async def test_it_comes_alive_and_outlives_its_directory(project):
    async with dashboard(project) as you:
        await you.sees("Waiting for a loop")
        assert not project.store.exists()
        scenes.write_state(project, plan(["A"]))
        await you.sees("Job A.")
        await you.app.caught_up()
        shutil.rmtree(project.store)
        await you.sees("loop.json is missing")
        assert "Job A." in you.text()
        scenes.write_state(project, plan(["B"]))
        await you.until(lambda: "○ B" in you.text() and "missing" not in you.text())


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "it is empty"), ('{"task": "x", "ta', "line 1"), ('{"phase": "nap"}', "phase should be")],
)
@synchronously
async def test_a_broken_file_keeps_the_last_good_state(project, text, cause):
    scenes.write_state(project, plan(["A"]))
    async with dashboard(project) as you:
        project.state.write_text(text)
        await you.sees(cause)
        assert "Job A." in you.text()
    assert project.state.read_text() == text


@synchronously
async def test_a_reload_keeps_the_cursor_scroll_folds_and_filter(project):
    names = [f"T{n}" for n in range(100)]
    scenes.write_state(project, plan(names))
    async with dashboard(project) as you:
        await you.press("G", "h", "pageup", "pageup", "3", "/", "x", "enter", "1")
        tree = [line[:70] for line in you.text().splitlines()[5:20]]
        scenes.write_state(project, plan(["N1", "N2", *names]))
        await you.sees("0/103 tasks")
        assert [line[:70] for line in you.text().splitlines()[5:20]] == tree
        assert (you.deck.batches.folded, you.deck.issues.query_text) == ({1}, "x")


@synchronously
async def test_what_you_did_is_written_back_after_a_stale_overwrite(project):
    scenes.write_state(project, plan(["A"]))
    async with dashboard(project) as you:
        await you.press("a", *"Mine", "enter")
        await you.is_told("Added")
        scenes.write_state(project, plan(["A", "B"]))
        await you.until(lambda: "Mine" in project.state.read_text())
    written = [task["description"] for task in json.loads(project.state.read_text())["tasks"]]
    assert written == ["Job A.", "Job B.", "Job last", "Mine"]


@synchronously
async def test_the_activity_follows_its_end_until_you_move(project):
    scenes.revalidating(project)
    async with dashboard(project) as you:
        journal.record(project, "agent", "note", "first news")
        await you.sees("first news")
        await you.press("4", "g")
        journal.record(project, "agent", "note", "second news")
        await you.app.caught_up()
        assert "second news" not in you.text()
        await you.press("G")
        journal.record(project, "agent", "note", "third news")
        await you.sees("third news")


@pytest.mark.parametrize("size", [(1, 1), (3, 30), (200, 2), (20, 6), (40, 12), (72, 18)], ids=str)
@synchronously
async def test_hostile_text_stays_text_at_any_size(project, size):
    scenes.hostile_text(project)
    async with dashboard(project, size) as you:
        for keys in (["j", "enter"], ["3", "enter"], ["4", "enter"], ["D"], ["1", "m"], ["?"]):
            await you.press(*keys)
            assert all(line.isprintable() for line in you.text().splitlines())
            await you.press("escape")
        await you.pilot.resize_terminal(140, 40)
        await you.sees("[/] [bold]list[int] \ufffd]52;c;aGk=\ufffd")


@synchronously
async def test_an_unattended_cursor_does_not_sink_with_a_fixed_issue(project):
    scenes.revalidating(project)
    async with dashboard(project) as you:
        first = you.deck.issues.selected
        Supervisor(project).mark_issue(first.number, fixed=True)
        await you.until(lambda: you.loop.get_issue(first.number).fixed)
        assert not you.deck.issues.selected.fixed
