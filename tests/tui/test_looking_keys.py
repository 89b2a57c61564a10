"""Each key that only looks, and the mouse."""

import pytest

from support import scenes
from support.pilot import dashboard, synchronously


def long_plan(project, count=300):
    tasks = [{"id": f"T{n}", "description": f"Job {n}."} for n in range(count)]
    scenes.write_state(project, {"task": "x", "phase": "plan", "tasks": tasks})


@pytest.mark.parametrize(
    ("down", "up", "rows"),
    [
        ("j", "k", lambda page: 1),
        ("down", "up", lambda page: 1),
        ("pagedown", "pageup", lambda page: page),
        ("ctrl+d", "ctrl+u", lambda page: page),
        ("G", "g", lambda page: 300),
        ("end", "home", lambda page: 300),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@synchronously
async def test_moving(project, down, up, rows):
    long_plan(project)
    async with dashboard(project) as you:
        await you.press(down)
        task = rows(you.deck.batches.size.height - 2) - 1
        assert f"Job {task}." in you.line_with("▌")
        await you.press(up)
        assert "Batch 1" in you.line_with("▌")


@pytest.mark.parametrize(("fold", "unfold"), [("h", "l"), ("left", "right"), ("space", "enter")])
@synchronously
async def test_folding(project, fold, unfold):
    scenes.implementing(project)
    async with dashboard(project) as you:
        await you.press(fold)
        assert "▸ ▶ Batch 2" in you.line_with("▌")
        assert "○ T4" not in you.text()
        await you.press(unfold)
        assert "○ T4" in you.text()


@synchronously
async def test_a_selected_task_lights_up_its_ties_and_says_why_it_waits(project):
    scenes.implementing(project)
    async with dashboard(project) as you:
        marks = [you.line_with(task)[2] for task in ("✓ T1", "✓ T2", "○ T4", "○ T5", "○ T6")]
        assert marks == ["↑", "↑", "⚠", " ", "↓"]
        assert "⚠ api/app.py: T3" in you.line_with("○ T4")
        await you.press("j", "enter")
        await you.sees("Cannot start: T3 is working on api/app.py.")
        await you.press("q", "G", "enter")
        await you.sees("Cannot start: it waits for T3, T5.")


@synchronously
async def test_focus_and_zoom(project):
    scenes.revalidating(project)
    async with dashboard(project) as you:
        for key, name in [
            *(("tab", "Gates"), ("shift+tab", "Batches"), ("shift+tab", "Activity")),
            *(("3", "Issues"), ("2", "Gates"), ("1", "Batches"), ("4", "Activity")),
        ]:
            await you.press(key)
            assert [panel.NAME for panel in you.deck.panels if panel.active] == [name]
        await you.press("z")
        await you.until(lambda: "Batches" not in you.text())
        await you.press("1")
        await you.until(lambda: "Batches" in you.text() and "Activity" not in you.text())
        await you.press("escape")
        await you.sees("Activity")


@synchronously
async def test_the_issues_are_filtered_as_you_type(project):
    scenes.write_state(project, scenes.example("revalidating.json"))
    async with dashboard(project) as you:

        def numbers():
            return [issue.number for issue in you.deck.issues.items]

        await you.press("3", "/", *"severity:c")
        await you.until(lambda: numbers() == [4, 1])
        await you.press(*" is:f", "enter")
        assert numbers() == [1]
        await you.press("/", "z")
        await you.sees("is:fz is unknown")
        await you.press("escape")
        assert numbers() == [4, 2, 5, 3, 1]
        await you.press("o")
        assert numbers() == [5, 4, 2, 3, 1]


@synchronously
async def test_other_panels_are_filtered_too(project):
    scenes.revalidating(project)
    async with dashboard(project) as you:
        await you.press("/", *"app.py", "enter", "4", "/", *"you", "enter")
        assert [task.id for _, task in you.deck.batches.items if task] == ["T3", "T4"]
        assert len(you.deck.activity.items) == 2
        await you.press("escape")
        assert len(you.deck.activity.items) > 20


@synchronously
async def test_an_issue_shows_its_source_but_no_file_outside_the_project(project):
    (project.root.parent / "secret").write_text("hunter2\n")
    (project.root / "a.py").write_text("first\nsecond\nthird\n")
    issues = [{"description": "x", "location": where} for where in ("a.py:2", "../secret:1")]
    scenes.write_state(project, {"task": "x", "issues": issues})
    async with dashboard(project) as you:
        await you.press("3", "enter")
        await you.sees("▶ 2 second")
        await you.press("escape", "j", "enter")
        await you.sees("Issue #2")
        assert "hunter2" not in you.text()


@synchronously
async def test_a_whole_log_is_searched(project):
    scenes.revalidating(project)
    async with dashboard(project) as you:
        await you.press("2", "enter", "/", *"refill", "enter")
        await you.sees("2 found")
        assert list(you.app.stage.panel.items) == [1, 2]


@synchronously
async def test_help_diagnostic_theme_palette_and_quit(project):
    scenes.revalidating(project)
    async with dashboard(project) as you:
        await you.press("?")
        await you.sees("Emergency stop")
        await you.press("?", "D")
        await you.sees("Tasks done: 6/6")
        await you.press("escape", "t")
        assert you.app.theme == "light"
        await you.press("ctrl+p", *"next theme")
        await you.until(lambda: "Next theme" in you.text() and "Add a task" not in you.text())
        await you.press("enter")
        await you.until(lambda: you.app.theme == "colour-blind")
        assert you.app.return_code is None
        await you.press("q")
        assert you.app.return_code == 0


@synchronously
async def test_the_mouse(project):
    scenes.write_state(project, scenes.example("revalidating.json"))
    async with dashboard(project) as you:
        issues = you.deck.issues
        await you.pilot.click(issues, offset=(2, 1))
        assert [issue.number for issue in issues.items] == [1, 2, 3, 4, 5]
        await you.pilot.double_click(issues, offset=(20, 4))
        await you.sees("Issue #3")
        await you.pilot.click(offset=(0, 0))
        await you.until(lambda: "Issue #3" not in you.text())
        await you.pilot.click(you.deck.footer, offset=(4, 0))
        await you.sees("▶ Fix")


@synchronously
async def test_a_narrow_help_is_wrapped_and_no_message_covers_it(project):
    async with dashboard(project, size=(40, 12)) as you:
        await you.press("r")
        await you.is_told("Nothing to resume")
        await you.press("?")
        await you.until(
            lambda: "Next phase" in you.text() and "…" not in you.line_with("Next phase")
        )
        assert not you.told()


@synchronously
async def test_escape_goes_from_a_runs_log_back_to_the_history(project):
    scenes.done(project)
    async with dashboard(project) as you:
        await you.press("H")
        history = you.app.stage
        await you.press("enter")
        assert you.app.stage is not history
        await you.press("escape")
        assert you.app.stage is history


@synchronously
async def test_the_diagnostic_names_only_the_gates_that_failed(project):
    scenes.revalidating(project)
    async with dashboard(project) as you:
        await you.press("D")
        await you.sees("Last verification: tests failed")
        assert "build passed" not in you.text()
