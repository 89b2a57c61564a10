"""What the other tests take for granted."""


def test_a_marker_in_the_prompt_chooses_the_script(bare_rig):
    rig = bare_rig
    rig.model.script(rig.cli.write("one.py", "1"), marker="TASK-1")
    rig.model.script(rig.cli.write("two.py", "2"), marker="TASK-2")
    rig.converse(prompt="After TASK-1 comes TASK-2")
    assert [path.name for path in rig.project.glob("*.py")] == ["two.py"]
