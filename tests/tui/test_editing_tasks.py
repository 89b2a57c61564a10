import pytest

from loopdeck.core.supervisor import Supervisor
from support.pilot import dashboard, synchronously


@pytest.fixture
def supervisor(project):
    supervisor = Supervisor(project)
    supervisor.init("Ship it")
    supervisor.add_task("T1", "Bucket\n\nWith a lock.", ["a b.py"], [], "One.\nTwo.")
    supervisor.add_task("T2", "Docs")
    return supervisor


@synchronously
async def test_only_the_edited_fields_change(project, supervisor):
    async with dashboard(project) as you:
        await you.press("g", "j", "E")
        await you.sees("Edit T1")
        supervisor.edit_task("T1", touches_files=["c.py"])
        await you.press(*"s", "tab", "tab", *"T2", "enter")
        await you.is_told("Edited T1 Buckets")
        task = you.loop.get_task("T1")
    assert (task.description, task.depends_on) == ("Buckets\n\nWith a lock.", ["T2"])
    assert (task.touches_files, task.verification) == (["c.py"], "One.\nTwo.")


@synchronously
async def test_a_refused_edit_keeps_the_form(project, supervisor):
    async with dashboard(project) as you:
        await you.press("g", "j", "E", "tab", "tab", *"T1", "enter")
        await you.sees("T1 → T1")
        await you.press("ctrl+u", "up", *" d.py", "enter")
        await you.is_told("Edited T1")
        assert you.loop.get_task("T1").touches_files == ["a b.py", "d.py"]


@synchronously
async def test_the_label_of_the_focused_field_stands_out(project, supervisor):
    async with dashboard(project) as you:
        await you.press("a", "tab")
        labels = you.app.screen.query(".field Label")
        await you.until(
            lambda: [bool(n.styles.text_style.bold) for n in labels[:2]] == [False, True]
        )
