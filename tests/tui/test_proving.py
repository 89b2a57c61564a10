"""The proof, live in the dashboard."""

import asyncio
from subprocess import DEVNULL

import pytest

from support import scenes
from support.commands import EXECUTABLE, read_file
from support.git import commit, git, write
from support.pilot import dashboard, synchronously
from support.proving import TEST_ADD, begin, edit, verify


@pytest.mark.parametrize("with_git", [False, True])
@synchronously
async def test_it_turns_stale_by_itself_and_names_the_files(project, with_git, monkeypatch):
    monkeypatch.setattr("loopdeck.core.watcher._TREE_POLL", 600)  # file events alone must do
    begin(project, tests="true")
    write(project.root, {"deep/er/x.py": "1"})
    if with_git:
        git(project.root, "init", "-q")
        commit(project.root)
    verify(project)
    async with dashboard(project) as you:
        await you.sees("✓ verified")
        for text, title in (("2", "stale: 1 file changed"), ("1", "✓ verified")):
            write(project.root, {"deep/er/x.py": text})
            await you.sees(title)
        write(project.root, {"new/folder/a.py": ""})
        await you.sees("≠ new/folder/a.py")
        write(project.root, {"new/folder/b.py": ""})
        await you.sees("≠ new/folder/a.py, new/folder/b.py")


@synchronously
async def test_the_checkout_shows_live_and_is_kept_in_the_file(project):
    begin(project, tests="true")
    git(project.root, "init", "-qb", "trunk")
    first = commit(project.root)
    async with dashboard(project) as you:
        await you.sees(f"trunk {first[:7]}")
        write(project.root, {"new.py": ""})
        await you.sees(f"trunk {first[:7]} +1")
        await you.until(lambda: not read_file(project)["git_clean"])
        second = commit(project.root)
        await you.sees(f"trunk {second[:7]} ")
        await you.until(lambda: read_file(project)["last_commit"] == second)


@synchronously
async def test_an_alert_comes_up_by_itself_blocks_done_and_is_accepted(project):
    begin(project, tests="true")
    async with dashboard(project) as you:
        edit(project, "test_calc.py", TEST_ADD, "")
        await you.sees("ALERT  test_add was deleted from test_calc.py")
        await you.press("v")
        await you.sees("⚠ weakened")
        await you.press("P", "7")
        await you.is_told("Not done: the proof is weakened")
        await you.press("A", "enter")
        await you.sees("✓ verified")
        await you.press("P", "7")
        await you.sees("Done, verified  The gates passed on this content. 1 alert accepted.")


@synchronously
async def test_only_the_alerts_that_were_shown_are_accepted(project):
    begin(project, tests="true")
    edit(project, "test_calc.py", TEST_ADD, "")
    async with dashboard(project) as you:
        await you.press("A")
        (project.root / "test_calc.py").unlink()
        await you.press("enter")
        await you.sees("Another alert has just come up")


@synchronously
async def test_forcing_done_needs_a_reason_and_shows_it(project):
    scenes.implementing(project)
    async with dashboard(project) as you:
        await you.press("!", "enter")
        await you.sees("needs a reason")
        await you.press(*"demo day", "enter")
        await you.sees("Done, forced  “demo day”, although the gates have not been run")


@synchronously
async def test_rerunning_one_gate_keeps_the_others_and_the_history_has_both(project):
    scenes.revalidating(project)
    async with dashboard(project) as you:
        await you.press("2", "k", "V")
        await you.until(lambda: len(you.app.view.runs) == 2 and not you.app.view.verifying)
        assert "✗ tests" in you.text()
        assert "✗ red" in you.text()
        await you.press("H")
        await you.sees("lint passed, alone")
        await you.press("j", "enter")
        await you.sees("run 1 · $ sh check.sh")


@synchronously
async def test_a_run_from_another_terminal_shows_live_and_can_be_cancelled(project):
    begin(project, tests="echo from elsewhere && sleep 600")
    async with dashboard(project) as you:
        command = [EXECUTABLE, "verify"]
        other = await asyncio.create_subprocess_exec(*command, cwd=project.root, stdout=DEVNULL)
        await you.sees("│ from elsewhere")
        await you.press("v")
        assert await other.wait() == 1
        await you.sees("last run cancelled")
