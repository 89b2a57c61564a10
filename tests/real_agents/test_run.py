"""`loopdeck run`, from a goal to Done, with each real CLI."""

import threading

from real_agents.rig import FAILURE, VERIFIER

PLAN = "You are planning a change"
REVIEW, VERDICTS = "You are reviewing a change", "You are checking reported issues"
WAYS_TO_ALLOW = {
    "claude": "--allowedTools 'Bash(touch /home/dev/outside)'",
    "codex": 'prefix_rule(pattern=["touch", "/home/dev/outside"], decision="allow")',
    "gemini": "--allowed-tools 'run_shell_command(touch /home/dev/outside)'",
}


def plan(rig, **files):
    """A task for each file, added through MCP."""
    tasks = [
        rig.cli.mcp("add_task", id=id, description=f"Write {name}", touches=[name])
        for id, name in files.items()
    ]
    rig.model.script(*tasks, marker=PLAN)


def implement(rig, id, *steps):
    rig.model.script(*steps, marker=f"# Your task: {id}")


def drive(rig, *options):
    """Commits the project as it is, and runs to a proven Done. Gives the output and the commits."""
    rig.sandbox.write(".gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")
    rig.sandbox.succeed("sh", "-c", "git add -A && git commit -qm Begin")
    run = ("run", "Find the answer", "--agent", rig.cli.name, "--headless", *options)
    result = rig.sandbox.start("loopdeck", *run).wait(timeout=400)
    assert result.status == 0, result.out + result.err
    status = rig.status()
    assert (status["phase"], status["supervisor"]["proof"]) == ("done", "verified")
    assert not rig.sandbox.succeed("git", "status", "--porcelain")
    return result.out, rig.sandbox.succeed("git", "log", "--format=%s").splitlines()[-2::-1]


def test_with_nothing_installed_it_reaches_done_within_its_grants(bare_rig):
    rig, cli = bare_rig, bare_rig.cli
    rig.model.script(cli.write("early.py", "too = 'soon'"), marker=PLAN)
    plan(rig, T1="answer.py")
    # Codex may run anything in its sandbox, so there the command must ask to leave it.
    beyond = cli.shell("touch /home/dev/outside")
    if cli.name == "codex":
        beyond.arguments.update(sandbox_permissions="require_escalated", justification="To test")
    implement(rig, "T1", beyond, cli.shell(VERIFIER), rig.fix())

    output, commits = drive(rig)

    assert commits == ["T1: Write answer.py"]
    assert any(FAILURE in heard for heard in rig.model.heard), "the gate was allowed"
    assert not (rig.project / "early.py").exists()
    assert not (rig.sandbox.home / "outside").exists()
    (denial,) = (line for line in output.splitlines() if "denied" in line)
    assert "$ touch /home/dev/outside" in denial
    assert WAYS_TO_ALLOW[cli.name] in denial


def test_with_hooks_installed_only_the_driver_sends_the_agent_back(rig):
    cli = rig.cli
    plan(rig, T1="answer.py")
    sent_back = []

    def verify():
        sent_back.append(rig.model.heard[-1])
        return cli.mcp("verify")

    implement(rig, "T1", *rig.edits(5), rig.fix(), "Done, unverified.", verify)
    rig.model.script(cli.mcp("add_issue", description="It has no note"), marker=REVIEW)
    verdict = cli.mcp("judge_issue", number=1, verdict="false_positive", reason="It needs none")
    rig.model.script(verdict, marker=VERDICTS)

    output, commits = drive(rig)

    assert commits == ["T1: Write answer.py"]
    assert output.count("back to verify") == 1
    assert "# Your task: T1" in sent_back[0], "a new turn, and not a hook's refusal to end one"
    assert [issue["verdict"] for issue in rig.status()["issues"]] == ["false_positive"]


def test_two_jobs_work_at_once_in_worktrees(rig):
    # The settings are committed, so each worktree has a copy that must find the project above.
    cli, both = rig.cli, threading.Barrier(2, timeout=120)
    plan(rig, T1="answer.py", T2="other.py")

    def meet():
        both.wait()
        return cli.mcp("list_tasks")

    for id, name in (("T1", "answer.py"), ("T2", "other.py")):
        implement(rig, id, meet, cli.write(name, "answer = 42"))

    _, commits = drive(rig, "--jobs", "2")

    assert sorted(commits) == ["T1: Write answer.py", "T2: Write other.py"]
    lists = [heard for heard in rig.model.heard if "Write answer.py" in heard]
    assert sum("Write other.py" in heard and "# Goal" not in heard for heard in lists) == 2
