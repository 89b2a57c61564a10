"""What the operator, the gates and an agent's writes to the state file do to a run under way."""

import json
import signal
import subprocess
import sys

import pytest

from loopdeck import TaskStatus
from support import git
from support.commands import succeed
from support.driving import FIX, HANG
from support.waiting import wait_for

HOLD = 'touch "$NOTES/held"; until [ -e "$NOTES/go" ]; do sleep 0.02; done'
REVIEW = 'if mkdir "$NOTES/reviewed"; then loopdeck issue add One; loopdeck issue add Two; fi'
CONFIRM = "loopdeck issue verdict 1 confirmed; loopdeck issue verdict 2 confirmed"
REWRITE = """import json, sys
loop = json.load(open(".loopdeck/loop.json"))
for task in [*loop["tasks"], *(task for batch in loop["batches"] for task in batch["tasks"])]:
    if task["id"] == sys.argv[1]:
        task["status"] = sys.argv[2]
json.dump(loop, open(".loopdeck/loop.json", "w"))
"""


def writing(site, id, status):
    """Shell code that changes a task in the state file itself."""
    (site.notes / "rewrite.py").write_text(REWRITE)
    return f'{sys.executable} "$NOTES/rewrite.py" {id} {status}'


def held(site):
    run = site.start()
    site.until("held")
    return run


def released(site, run):
    (site.notes / "go").touch()
    result = site.finish(run)
    assert result.status == 0, result.out + result.err
    return result


def interrupt(site):
    run = site.start()
    site.until("hanging")
    run.send_signal(signal.SIGINT)
    site.finish(run)


def files_of(site, commit):
    return git.git(site.root, "show", "--name-only", "--format=", commit).split()


def test_what_a_formatting_gate_changes_is_committed(site):
    git.write(site.root, {"format.sh": f"{FIX}; touch report.txt"})
    site.configure("", gate="sh format.sh")
    site.plan(["T1", "Answer"])
    site.agent(T1="echo '  42' > answer.txt")
    site.run()

    assert site.subjects() == ["T1: Answer", "Changes made by the gates"]
    assert git.git(site.root, "status", "--short") == "?? report.txt"


def test_the_runs_own_log_in_the_project_does_not_spoil_the_proof(site):
    site.plan(["T1", "Answer"])
    site.agent(T1=FIX)
    with (site.root / "night [1].txt").open("w") as log:
        command = site.command("--headless")
        done = subprocess.run(command, cwd=site.root, env=site.environment, stdout=log, timeout=90)

    assert done.returncode == 0
    assert site.status()["supervisor"]["proof"] == "verified"
    assert not git.git(site.root, "status", "--short")


def test_an_untracked_file_that_changes_during_the_review_is_verified_again(site):
    git.write(site.root, {"mine.txt": "one"})
    site.plan(["T1", "Answer"])
    site.agent(T1=FIX, review="echo two > mine.txt")
    assert "mine.txt, untracked and changed during review" in site.run().out
    assert git.git(site.root, "status", "--short") == "?? mine.txt"


def test_a_proof_of_uncommitted_edits_is_no_success(site):
    site.plan(["T1", "Answer"])
    site.agent(T1=FIX, review="loopdeck issue add Odd")
    run = site.start()
    wait_for(lambda: site.drive and site.drive.waiting == "context", 60)
    git.write(site.root, {"answer.txt": "42, surely\n"})
    succeed(site.project, "verify")
    succeed(site.project, "issue", "verdict", 1, "false_positive")

    result = site.finish(run)
    assert result.status == 1
    assert "uncommitted changes to answer.txt" in result.err


def test_the_state_file_neither_skips_a_task_nor_repeats_one(site):
    site.plan(["A", "a"], ["B", "b"], ["C", "c"])
    site.agent(
        A=f"{FIX}; {writing(site, 'C', 'done')}",
        B=f"touch b; {writing(site, 'A', 'running')}",
        C="touch c",
        review=writing(site, "B", "pending"),
    )
    site.run()
    assert site.turns() == ["A", "B", "C", "review"]


def test_the_operator_may_finish_a_task_or_have_it_done_again(site):
    site.plan(["A", "a"], ["B", "b"], ["C", "c"])
    site.agent(A="echo 42 >> answer.txt", B=f"touch b; {HOLD}")
    run = held(site)
    succeed(site.project, "task", "done", "C")
    succeed(site.project, "task", "reset", "A")
    released(site, run)
    assert site.turns() == ["A", "B", "A", "review"]


def test_a_task_that_is_removed_in_mid_turn_stays_off_the_branch(site):
    site.plan(["A", "a"], ["B", "b"])
    site.agent(A=f"touch a; {HOLD}", B=FIX)
    run = held(site)
    succeed(site.project, "task", "remove", "A")
    kept = released(site, run).out.partition("kept the work on A as ")[2].split()[0]

    assert site.subjects() == ["B: b"]
    assert files_of(site, kept) == ["a"]


def test_a_task_that_is_removed_after_an_interruption_stays_off_the_branch(site):
    site.plan(["A", "a"], ["B", "b"])
    site.agent(A=f"touch a; {HANG}", B=FIX)
    interrupt(site)
    succeed(site.project, "task", "remove", "A")
    assert "kept the work on task A" in site.run().out
    assert site.subjects() == ["B: b"]


def test_a_verdict_that_is_changed_in_mid_fix_is_obeyed(site):
    site.plan(["T1", "Answer"])
    site.agent(T1=FIX, review=REVIEW, revalidate=CONFIRM, fix=f"touch one; {HOLD}")
    run = held(site)
    succeed(site.project, "issue", "verdict", 2, "false_positive")
    released(site, run)

    assert site.turns().count("fix") == 1
    assert site.subjects() == ["T1: Answer", "Fix: One"]


def test_an_interrupted_plan_is_finished_before_work_starts(site):
    succeed(site.project, "init", "Find the answer")
    site.agent(plan=f"loopdeck task add A One; {HANG}")
    interrupt(site)
    site.agent(plan="loopdeck task add B Two", A=FIX, B="touch b")
    site.run()

    assert "- A: One" in site.prompt("plan")
    assert site.subjects() == ["A: One", "B: Two"]


def test_the_tasks_of_a_failed_plan_start_only_on_the_operators_word(site):
    site.agent(plan="loopdeck task add A One; exit 1", A=FIX)
    site.run("Find the answer", status=1)
    assert "loopdeck phase implement" in site.run(status=1).err
    succeed(site.project, "phase", "implement")
    site.run()
    assert site.subjects() == ["A: One"]


def test_an_interrupted_fix_is_continued_and_has_one_commit(site):
    site.plan(["T1", "Answer"])
    fix = 'if grep -q "confirmed) One" "$NOTES/prompt-fix"; then touch one; else touch two; %s; fi'
    site.agent(T1=FIX, review=REVIEW, revalidate=CONFIRM, fix=fix % HANG)
    interrupt(site)
    site.agent(fix=fix % "true")
    site.run()

    assert site.subjects() == ["T1: Answer", "Fix: One", "Fix: Two"]
    assert [files_of(site, issue.fix_commit) for issue in site.loop.issues] == [["one"], ["two"]]


def test_a_fix_that_landed_as_the_driver_died_is_not_done_again(site):
    site.plan(["T1", "Answer"])
    hook = site.root / ".git/hooks/post-commit"
    git.write(site.root, {".git/hooks/post-commit": f"#!/bin/sh\n[ ! -e one ] || {{ {HANG}; }}"})
    hook.chmod(0o755)
    review = 'if mkdir "$NOTES/reviewed"; then loopdeck issue add One; fi'
    confirm = "loopdeck issue verdict 1 confirmed"
    site.agent(T1=FIX, review=review, revalidate=confirm, fix="touch one")
    run = site.start()
    site.until("hanging")
    run.kill()
    run.wait()
    hook.unlink()
    site.run()

    assert site.turns().count("fix") == 1
    assert files_of(site, site.loop.issues[0].fix_commit) == ["one"]


def test_unfinished_work_that_a_hook_refuses_does_not_bar_the_next_run(site):
    git.write(site.root, {".git/hooks/pre-commit": "#!/bin/sh\n[ ! -e half ]"})
    (site.root / ".git/hooks/pre-commit").chmod(0o755)
    site.plan(["T1", "Answer"])
    site.agent(T1=FIX, review=f"touch half; {HANG}")
    interrupt(site)
    site.agent()
    assert "kept the work on review" in site.run().out


@pytest.mark.parametrize("damage", ["torn", "done"])
def test_an_interruption_does_not_leave_the_agents_write_standing(site, damage):
    site.plan(["T1", "Answer"])
    write = "echo '{' > .loopdeck/loop.json" if damage == "torn" else writing(site, "T1", "done")
    site.agent(T1=f"{write}; {HANG}")
    interrupt(site)

    assert json.loads(site.project.state.read_text())["phase"] == "implement"
    assert site.loop.tasks[0].status is TaskStatus.PENDING
