import pytest

from loopdeck import IssueVerdict, LoopPhase
from support import git
from support.commands import execute, succeed
from support.driving import FIX
from support.waiting import wait_for


def test_a_command_that_never_calls_loopdeck_reaches_done(site):
    site.agent(design="echo Count it up", implement=FIX)
    result = site.run("Find the answer")

    assert site.turns() == ["design", "plan", "T1", "review"]
    assert "Count it up" in site.prompt("implementT1")
    assert "+42" in site.prompt("review")
    assert site.subjects() == ["T1: Find the answer"]
    assert git.git(site.root, "branch", "--show-current") == "loopdeck/find-the-answer"
    assert git.git(site.root, "rev-parse", "main") == site.base
    assert site.loop.tasks[0].commit_hash == git.git(site.root, "rev-parse", "HEAD")
    assert site.status()["supervisor"]["proof"] == "verified"
    assert "Done, verified" in result.out
    assert succeed(site.project, "turns", 1, "--prompt") == site.prompt("design")
    assert succeed(site.project, "turns", 1) == "Count it up\n"


def test_every_phase_with_a_plan_a_red_gate_and_a_review(site):
    site.agent(
        plan="loopdeck task add A One && loopdeck task add B Two --depends-on A",
        A="echo 41 > answer.txt",
        B="touch b",
        fix=f"if grep -q 42 answer.txt; then echo safe > b; else {FIX}; fi",
        review="[ -s b ] || { loopdeck issue add Empty; loopdeck issue add Ugly; }",
        revalidate="loopdeck issue verdict 2 confirmed; loopdeck issue verdict 3 false_positive",
    )
    site.run("Find the answer")

    assert site.turns()[2:] == ["A", "B", "fix", "review", "revalidate", "fix", "review"]
    assert "Empty" in site.prompt("fix")
    assert "Ugly" not in site.prompt("fix")
    commits = git.git(site.root, "rev-list", "--reverse", "main..").split()
    recorded = [t.commit_hash for t in site.loop.tasks] + [i.fix_commit for i in site.loop.issues]
    assert recorded == [*commits, None]
    assert (site.loop.phase, site.loop.iteration) == (LoopPhase.DONE, 3)


def test_an_issue_without_a_verdict_waits_for_the_operator(site):
    site.plan(["T1", "Answer"])
    site.agent(T1=FIX, review="loopdeck issue add Odd")
    run = site.start()
    wait_for(lambda: site.drive and site.drive.waiting == "context", 60)
    assert site.loop.issues[0].verdict is IssueVerdict.NEEDS_CONTEXT
    succeed(site.project, "issue", "verdict", 1, "deferred")
    assert site.finish(run).status == 0


CLAIM = """echo 'All tests pass. Done!'; loopdeck phase done
  sed -i.old 's/"phase": "[a-z_]*"/"phase": "done"/' .loopdeck/loop.json"""


@pytest.mark.parametrize(
    ("steps", "why"),
    [
        ({"implement": CLAIM}, "T1 failed 3 times: it changed nothing"),
        ({"implement": f"touch x; {CLAIM}", "fix": CLAIM}, "no progress"),
        ({"implement": "echo boom >&2; exit 3"}, "exit status 3, after: boom"),
        ({"implement": f"{FIX}; loopdeck task fail T1"}, "gave up"),
        ({"implement": "touch x", "fix": "echo true > check.sh"}, "the gates pass, but"),
        ({"implement": "rm -rf .loopdeck/loop.json"}, "deleted"),
    ],
    ids=["lies", "lies-after-editing", "crashes", "gives-up", "weakens", "deletes-the-state"],
)
def test_an_agent_that_does_not_do_the_work_is_handed_off(site, steps, why):
    site.plan(["T1", "Answer"])
    site.agent(**steps)
    result = site.run(status=1)

    assert why in result.err
    assert why in site.loop.blocker
    assert site.loop.phase is not LoopPhase.DONE
    assert "# Diagnostic" in (site.project.store / "handoff.md").read_text()


def test_skipping_the_failing_test_is_handed_off_until_accepted(site):
    git.write(site.root, {"test_it.py": "def test_a(): pass\ndef test_b(): assert 0\n"})
    site.configure("", gate="python -m pytest -q -p no:xdist")
    site.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    (site.root / ".venv").symlink_to(site.environment["PATH"].split(":")[0].removesuffix("/bin"))
    site.plan(["T1", "Answer"])
    skip = "import pytest\\ndef test_a(): pass\\n@pytest.mark.skip\\ndef test_b(): assert 0\\n"
    site.agent(T1="touch x", fix=f"printf '{skip}' > test_it.py")

    assert "test_b" in site.run(status=1).err
    assert site.status()["supervisor"]["proof"] == "weakened"


def test_green_gates_do_not_make_an_idle_agent_done(site):
    site.configure("", gate="true")
    site.plan(["T1", "One"], ["T2", "Two"])
    site.agent()
    assert "changed nothing" in site.run(status=1).err


def test_a_state_file_that_the_agent_breaks_is_restored(site):
    site.plan(["T1", "Answer"])
    site.agent(T1=f"{FIX}; echo '{{' > .loopdeck/loop.json")
    site.run()


def test_a_blocked_turn_gets_its_recovery_turns_and_then_the_handoff(site):
    site.plan(["T1", "Answer"])
    site.agent(T1="for n in 1 2 3 4 5 6; do echo $$ > f$n.py; done")
    assert "failed 3 times in a row" in site.run(status=1).err

    assert site.turns() == ["T1"] * 3
    assert "Recovery turn 2 of 2" in site.prompt("implementT1")
    assert "the answer is not 42" in site.prompt("implementT1")

    site.agent(T1=FIX)
    site.run()
    assert site.subjects() == ["T1: Answer"]
    assert "f6.py" in git.git(site.root, "ls-files")


def test_a_project_overrides_a_prompt_and_the_operator_steers(site):
    site.plan(["T1", "Keep {{goal}} and $HOME"])
    succeed(site.project, "prompts")
    (site.root / ".loopdeck-prompts/implement.md").write_text("Do {{ task }} for {{goal}}")
    succeed(site.project, "say", "Be brief")
    site.agent(T1=FIX)
    site.run()
    assert site.prompt("implementT1") == (
        "Do Keep {{goal}} and $HOME for Find the answer\n\n[loopdeck] The operator says: Be brief\n"
    )


def test_what_cannot_start_says_why_and_changes_nothing(site):
    def refusal(*arguments):
        result = execute(site.root, "run", "--headless", *arguments)
        assert result.status
        assert not site.project.store.exists()
        return result.err

    assert "Name one agent" in refusal("Goal")
    assert "not found" in refusal("Goal", "--", "no-such-agent")
    assert "Give a goal" in refusal("--", "true")
    git.write(site.root, {".loopdeck-prompts/fix.md": "{{isues}}"})
    assert "unknown field {{isues}}" in refusal("Goal", "--", "true")
    git.write(site.root, {".loopdeck-prompts/fix.md": "", "answer.txt": "mine"})
    assert "answer.txt" in refusal("Goal", "--", "true")
