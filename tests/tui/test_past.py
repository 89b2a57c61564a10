from loopdeck import TaskStatus
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.watcher import Watcher
from support import git, scenes
from support.pilot import dashboard, synchronously


@synchronously
async def test_the_diff_of_a_task_and_of_the_loop(project):
    git.git(project.root, "init")
    git.commit(project.root)
    supervisor = Supervisor(project)
    supervisor.init("Goal")
    supervisor.add_task("T1", "One")
    git.write(project.root, {"one.py": "first = '[/]'\n"})
    supervisor.mark_task("T1", TaskStatus.DONE, git.commit(project.root))
    git.write(project.root, {"two.py": "second = 2\n"})
    async with dashboard(project) as operator:
        await operator.press("j", "C")
        await operator.sees(" 1 +first = '[/]'")  # numbered as in the file
        assert "second" not in operator.text()
        await operator.press("C")
        await operator.sees("+second = 2")


@synchronously
async def test_an_archived_loop_opens_unchangeable_and_the_stop_still_works(project):
    scenes.done(project)
    Supervisor(project).init("The next thing")
    async with dashboard(project) as operator:
        await operator.press("O")
        await operator.sees("6/6 tasks")
        await operator.press("enter")
        for text in ("archived", "Token bucket", "Done, verified", "moved to Done"):
            await operator.sees(text)
        await operator.press("a")
        await operator.is_told("archived")
        await operator.press("ctrl+x", "enter")
        await operator.until(project.stop_flag.exists)
        await operator.press("escape")
        await operator.sees("The next thing")
        await operator.sees("STOPPED")


@synchronously
async def test_the_empty_dashboard_offers_a_plan_and_needs_no_file_events(project, monkeypatch):
    monkeypatch.setattr(Watcher, "_listen", lambda self: None)
    git.write(project.root, {"TODO.md": "# Garden\n\n- [x] Dig\n- [ ] Plant\n"})
    async with dashboard(project) as operator:
        await operator.sees("I imports TODO.md")
        await operator.press("I", "1")
        await operator.sees("1/2 tasks")
        Supervisor(project).add_task("W", "Water")
        await operator.sees("Water")


@synchronously
async def test_a_narrow_archive_still_names_its_loops_and_offers_no_refused_key(project):
    scenes.done_unverified(project)
    Supervisor(project).init("The next thing")
    async with dashboard(project, size=(40, 12)) as operator:
        await operator.press("O")
        await operator.sees("Add rate limiting")
        await operator.pilot.resize_terminal(120, 30)
        await operator.press("enter")
        await operator.sees("Done, unverified")
        assert "v verifies" not in operator.text()
