"""The edit gate, through the real hook."""

import subprocess

import pytest

from support import proving
from support.commands import EXECUTABLE, call, execute, history, succeed
from support.hooks import Cli, refusal

CHECK = "sh check.sh"
every_cli = pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])


def working(project, agent="claude", *, green=False):
    proving.set_gates(project, tests=CHECK)
    (project.root / "check.sh").write_text("exit 0" if green else "echo it is broken; exit 1")
    (cli := Cli(project, agent)).prompt()
    succeed(project, "status")
    return cli


def gate(project):
    return tuple(proving.status(project)["supervisor"]["edit_gate"].values())


@every_cli
def test_the_seventh_edit_is_refused_and_the_ladder_ends_in_a_handoff(project, agent):
    cli = working(project, agent)
    cli.edit_many(6)
    assert CHECK in cli.edit("seventh.py")
    assert cli.shell("cat file0.py") is None
    assert gate(project) == (6, True, 0)

    said = []
    while reason := cli.end_turn():
        said.append("log" if "it is broken" in reason else "directive")
        if agent == "gemini":
            cli.send("user_prompt_after_block", prompt=reason)
    assert said == ["directive", "directive", "log"] * 2 + ["directive"] * 2
    note = (project.store / "handoff.md").read_text()
    assert all(part in note for part in (CHECK, "it is broken", "row: 3", "loopdeck resume"))
    status = proving.status(project)
    assert status["blocker"] == status["supervisor"]["handoff"]["blocker"]

    cli.prompt("What went wrong?")
    assert cli.end_turn() is None
    status = proving.status(project)
    assert (status.get("blocker"), status["supervisor"]["handoff"]) == (None, None)


def test_a_green_run_of_its_own_frees_the_turn_and_proves_done(project):
    cli = working(project, green=True)
    cli.edit_many(6)
    assert [bool(cli.end_turn()) for _ in range(3)] == [True, True, False]
    assert gate(project) == (0, False, 0)
    assert proving.status(project)["phase"] == "done"


@pytest.mark.parametrize(
    ("command", "ok", "pending"),
    [(CHECK, True, False), (CHECK, False, True), ("pytest | tail", True, True)],
)
def test_a_verifier_allows_more_edits_and_only_a_green_one_clears(project, command, ok, pending):
    cli = working(project)
    cli.edit_many(6)
    assert cli.shell(command, ok=ok) is None
    assert gate(project) == (0, pending, 0)


def test_what_counts_as_an_edit(project):
    cli = working(project)
    cli.edit("README.md")
    cli.edit("../outside.py")
    cli.shell("sed -i s/a/b/ missing.py", ok=False)
    assert gate(project)[0] == 0
    cli.edit("requirements.txt")
    cli.shell("echo x > a.py")
    assert gate(project)[0] == 2


def test_files_that_a_script_wrote_make_the_gate_pending(project):
    cli = working(project)
    cli.shell("python generate.py")
    for number in range(6):
        (project.root / f"made{number}.py").write_text("x = 1")
    assert CHECK in cli.end_turn()
    cli.prompt("Only tell me about them")
    cli.shell("python count.py")
    assert cli.end_turn() is None


def test_without_a_verifier_nothing_is_refused_until_there_is_one(project):
    (cli := Cli(project)).prompt()
    cli.edit_many(7)
    assert cli.end_turn() is None
    proving.set_gates(project, tests=CHECK)
    assert CHECK in cli.edit("more.py")


def test_failures_that_the_operator_deferred_hold_no_turn(project):
    cli = working(project)
    call(project, "verify")
    attempt = execute(project.root, "wrap", "--", EXECUTABLE, "issue", "verdict", 1, "deferred")
    assert "Only the operator" in attempt.err
    succeed(project, "issue", "verdict", 1, "deferred")
    cli.edit_many(6)
    assert [bool(cli.end_turn()) for _ in range(3)] == [True, True, False]
    assert (proving.proof(project), gate(project)) == ("red", (0, False, 0))


def test_a_long_ladder_hands_off_within_claudes_cap(project):
    cli = working(project)
    project.settings.write_text(
        project.settings.read_text() + "\n[verification]\nin_turn_attempts = 20"
    )
    cli.edit_many(6)
    assert [bool(cli.end_turn()) for _ in range(9)] == [True] * 8 + [False]
    succeed(project, "resume")
    assert not (project.store / "handoff.md").exists()


@every_cli
def test_the_operators_commands_and_files_are_refused(project, agent):
    cli = working(project, agent)
    assert "operator" in cli.shell("uv run loopdeck advance --force because")
    assert "operator" in cli.edit("loopdeck.toml")
    assert "operator" in cli.edit(".loopdeck/runs.json")


@every_cli
def test_a_fault_lets_the_agent_pass_and_is_shown_but_a_stop_still_denies(project, agent):
    cli = working(project, agent)
    (project.store / "live.lock").unlink()
    (project.store / "live.lock").mkdir()
    assert refusal(cli.send("before_shell")) is None
    assert "live.lock" in succeed(project, "status")
    assert any("let the agent pass" in text for _, text in history(project))
    project.stop_flag.write_text("enough")
    assert "loopdeck resume" in refusal(cli.send("before_shell"))
    project.stop_flag.unlink()
    (project.store / "live.lock").rmdir()
    cli.send("before_shell")
    assert "live.lock" not in succeed(project, "status")


@pytest.mark.parametrize("data", ["", "{", "[]", '{"hook_event_name": 3}', "\0"])
def test_nonsense_never_blocks(project, data):
    cli = Cli(project)
    assert set(cli.finish(cli.begin(data))) <= {"systemMessage"}


def test_outside_a_project_it_does_nothing(project):
    cli = Cli(project)
    project.store.rmdir()
    assert cli.prompt() == {}
    assert not project.store.exists()


def test_a_tool_call_loads_nothing_heavy(project):
    cli = working(project)
    done = subprocess.run(
        [f"{EXECUTABLE}-hook", "claude"],
        input=cli.payload("before_shell"),
        env=cli.environment | {"PYTHONPROFILEIMPORTTIME": "1"},
        capture_output=True,
        text=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "loopdeck.agents.hooks.shell" in loaded
    assert not loaded & {"pydantic", "psutil", "typing", "dataclasses", "click"}
