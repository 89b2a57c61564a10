"""What only a real `loopdeck` process can show."""

import json
import os
import shlex
import subprocess

import pytest

from support.commands import EXECUTABLE, execute, history, shown, succeed, write_file
from support.processes import Playground, gone, sleeper, stubborn
from support.waiting import wait_for

HOSTILE = "[bold]x[/] \x1b]0;title\x07\x1b[2J #(date) \udcff"


@pytest.fixture
def playground(project):
    succeed(project, "init", "Goal")
    playground = Playground(project)
    yield playground
    playground.close()


def test_commands_below_the_root_of_a_project_with_packages_named_like_ours(project):
    below = project.root / "src"
    for name in ("core", "cli", "agents"):
        (below / name).mkdir(parents=True)
        (below / name / "__init__.py").write_text("raise SystemExit('the wrong package')")
    assert execute(project.root, "init", "Goal") == (0, "Began “Goal”, now in Design\n", "")
    for status, line in [
        (0, "task add T1 First"),
        (0, "advance"),
        (0, "phase implement"),
        (0, "issue add Slow"),
        (0, "stop"),
        (1, "advance"),
        (0, "resume"),
        (1, "restore"),
        (2, "task done T9"),
        (2, "status --colour"),
        (0, "log"),
    ]:
        result = execute(below, *line.split(), env=os.environ | {"PYTHONPATH": str(below)})
        assert result.status == status, result.err
        assert len(result.err.splitlines()) in ((1, 2) if status else (0,))
    assert (shown(project).phase, len(shown(project).tasks)) == ("implement", 1)


def test_the_directory_may_be_named_before_or_after_the_command(project):
    succeed(project, "init", "Goal")
    for line in ("-C project task add A a", "task -C project add B b", "task add C c -C project"):
        assert execute(project.root.parent, *line.split()).status == 0
    assert [task.id for task in shown(project).tasks] == ["A", "B", "C"]


def test_init_in_a_repository_of_its_own_leaves_the_loop_above_alone(project):
    succeed(project, "init", "Outer")
    (project.root / "inner" / ".git").mkdir(parents=True)
    assert execute(project.root / "inner", "init", "Inner").status == 0
    assert shown(project).task == "Outer"


def test_text_stays_text(project, playground):
    write_file(project, {"task": HOSTILE, "issues": [HOSTILE], "blocker": HOSTILE})
    commands = [
        ["task", "add", "T1", HOSTILE],
        ["task", "done", HOSTILE],
        ["task", "list"],
        ["issue", "list"],
        ["status"],
        ["status", "--diagnostic"],
        ["log"],
    ]
    # On a terminal, click would pass escape codes through.
    script = "; ".join(shlex.join([EXECUTABLE, *words]) + "; echo END" for words in commands)
    screen = playground.terminal(["/bin/sh", "-c", f"exec >&0 2>&0; export NO_COLOR=1; {script}"])
    for _ in commands:
        screen.expect("[bold]x[/] �]0;title��[2J #(date) �")
        screen.expect("END")
    assert execute(project.root, "status", "--line").out.endswith("�[2J ##(date) �\n")
    printed = json.loads(execute(project.root, "status", "--json").out)
    assert printed["task"] == printed["tasks"][0]["description"] == HOSTILE


def test_a_locale_that_lacks_a_character_is_no_error(project):
    result = execute(project.root, "init", "日本", env=os.environ | {"PYTHONIOENCODING": "latin-1"})
    assert result == (0, "Began ????, now in Design\n", "")


def test_a_reader_that_has_gone_causes_no_noise(project):
    succeed(project, "init", "Goal")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run(
            [EXECUTABLE, "log"], cwd=project.root, stdout=pipe, stderr=subprocess.PIPE
        )
    assert done.stderr == b""


def test_stop_without_wrap_sets_only_the_flag(project, playground):
    playground.start(["/bin/sh", "-c", sleeper("unknown")])
    bystander = playground.process("unknown", "sleep")
    result = execute(project.root, "stop", "wrong", "branch")
    assert result.out.endswith("no agent process is known: only the flag is set\n")
    assert project.stop_flag.read_text() == "wrong branch\n"
    assert not gone(bystander)


def test_stop_ends_a_wrapped_agent_and_bars_the_next(project, playground):
    script = f"{stubborn('child')} & exec {sleeper('agent')}"
    wrapper = playground.start([EXECUTABLE, "wrap", "--", "/bin/sh", "-c", script])
    processes = [playground.process(name, "sleep") for name in ("agent", "child")]
    wait_for(lambda: ("operator", "started sh") in history(project))
    assert "agent    sh (pid " in succeed(project, "status")
    assert execute(project.root, "stop") == (0, "Stopped: ended 2 processes\n", "")
    assert gone(*processes)
    assert wrapper.wait(20) == 128 + 15
    assert execute(project.root, "wrap", "--", "true").status == 1


def test_wrap_passes_on_the_status_and_the_journal_knows_who_typed(project):
    succeed(project, "init", "Goal")
    script = f"{shlex.quote(EXECUTABLE)} task add T1 First; exit 7"
    assert execute(project.root, "wrap", "sh", "-c", script).status == 7
    assert history(project)[-2:] == [
        ("agent", "added T1 First"),
        ("agent", "sh exited with status 7"),
    ]
