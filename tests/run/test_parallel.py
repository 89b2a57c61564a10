from loopdeck import TaskStatus
from support import git
from support.driving import FIX


def meeting(*others):
    """Goes on only once the others are running too."""
    waits = "; ".join(f'until [ -e "$NOTES/at-{id}" ]; do sleep 0.02; done' for id in others)
    return f'touch "$NOTES/at-$LOOPDECK_TASK"; {waits}'


def test_tasks_run_at_once_unless_they_conflict(site):
    site.plan(
        ["A", "a", "--touches", "log"],
        ["B", "b", "--touches", "answer.txt"],
        ["C", "c", "--touches", "log"],
    )
    git.write(site.root, {"mine.txt": "private"})
    site.agent(A=f"{meeting('B')}; echo A >> log", B=f"{meeting('A')}; {FIX}", C="echo C >> log")
    site.run("--jobs", "3")

    assert (site.root / "log").read_text() == "A\nC\n"
    assert sorted(site.subjects()) == ["A: a", "B: b", "C: c"]
    assert sorted(site.turns()) == ["A", "B", "C", "review"]
    assert git.git(site.root, "status", "--short") == "?? mine.txt"
    assert len(git.git(site.root, "worktree", "list").splitlines()) == 1


def test_a_collision_keeps_the_work_and_redoes_the_task_on_top(site):
    site.plan(["A", "a"], ["B", "b"])
    site.agent(implement=f"{meeting('A', 'B')}; echo 42 $LOOPDECK_TASK >> answer.txt")
    result = site.run("--jobs", "2")

    assert sorted((site.root / "answer.txt").read_text().splitlines()) == ["0", "42 A", "42 B"]
    assert len(site.turns()) == 4
    kept = result.out.partition("kept as ")[2].partition(",")[0]
    assert git.git(site.root, "show", f"{kept}:answer.txt") == f"0\n42 {site.turns()[2]}"


def test_the_dependents_of_a_failed_task_do_not_start(site):
    site.plan(["A", "a"], ["B", "b"], ["C", "c", "--depends-on", "A"])
    site.agent(A="touch half; exit 1", B=FIX, C="touch c")
    site.run("--jobs", "2", status=1)

    statuses = [task.status for task in site.loop.tasks]
    assert statuses == [TaskStatus.FAILED, TaskStatus.DONE, TaskStatus.PENDING]
    assert "C" not in site.turns()
    assert not (site.root / "half").exists()

    site.agent(A="touch a", C="touch c")
    site.run()
    assert site.subjects() == ["B: b", "A: a", "C: c"]
