import json
import signal

import psutil
import pytest

from loopdeck.core.drive.state import is_driven, output_path
from support import git
from support.commands import call, execute, succeed
from support.driving import FIX, HANG
from support.tmux import Tmux
from support.waiting import wait_for

STUBBORN = """trap '' TERM
  perl -MPOSIX -e 'setsid; mkdir "$ENV{NOTES}/detached"; sleep 600' &
"""


@pytest.mark.parametrize(
    ("settings", "work", "why"),
    [
        ("idle_minutes = 0.01", STUBBORN + HANG, "silent for 0.01 minutes"),
        ("minutes = 0.04", "yes flood flood flood", "limit of 0.04 minutes"),
        ("minutes = 0.04", "tr '\\0' x < /dev/zero", "limit of 0.04 minutes"),
    ],
    ids=["hangs", "floods", "one-endless-line"],
)
def test_a_limit_ends_the_agent(site, settings, work, why):
    site.configure(f"[limits]\n{settings}")
    site.plan(["T1", "Answer"])
    site.agent(T1=work)
    site.run(status=1)

    assert why in site.loop.blocker
    assert "T1 is not done" in site.loop.blocker
    assert not site.agents()
    assert output_path(site.project, 1).stat().st_size <= 2 * 2**20


def test_the_time_limit_ends_a_gate(site):
    site.configure("[limits]\nminutes = 0.06", gate="sleep 600")
    site.plan(["T1", "Answer"])
    site.agent(T1=FIX)
    assert "limits.minutes" in site.run(status=1).err


def test_the_iteration_limit_holds_and_can_be_raised(site):
    site.agent(implement="touch x", fix="echo 1 >> x")
    assert "2 iterations" in site.run("Goal", "--max-iterations", "2", status=1).err
    assert site.turns().count("fix") == 1
    site.agent(fix=FIX)
    site.run("--max-iterations", "3")


def test_the_cost_limit_holds(site):
    site.configure("[limits]\ncost_usd = 1")
    result = {"type": "result", "subtype": "success", "result": "ok", "total_cost_usd": 0.6}
    git.write(site.notes, {"claude": f"#!/bin/sh\necho '{json.dumps(result)}'\n"})
    (site.notes / "claude").chmod(0o755)
    environment = site.environment | {"PATH": f"{site.notes}:/usr/bin:/bin"}
    done = execute(site.root, "run", "Goal", "--headless", "--agent", "claude", env=environment)

    assert (done.status, len(site.drive.turns)) == (1, 2)
    assert "limit of $1 is spent" in done.err
    assert "$1.20" in done.err


def test_a_rate_limit_is_waited_out_and_spends_no_attempt(site):
    site.configure("[verification]\ncross_turn_turns = 0")
    site.plan(["T1", "Answer"])
    limit = "echo 'Error: 429 Too Many Requests, retry after 2 seconds'; exit 1"
    site.agent(T1=f'if mkdir "$NOTES/once"; then {limit}; fi; {FIX}')
    run = site.start()
    until = wait_for(lambda: site.drive and site.drive.until, 60)
    assert site.finish(run).status == 0
    assert site.drive.turns[1].started >= until


@pytest.mark.parametrize("how", ["SIGINT", "SIGTERM", "SIGHUP", "stop"])
def test_an_interruption_leaves_no_agent_and_loses_nothing(site, how):
    site.plan(["T1", "Answer"])
    site.agent(T1=f"touch half; {STUBBORN}{HANG}")
    run = site.start()
    site.until("hanging")
    if how == "stop":
        assert "Another `loopdeck run`" in site.run(status=1).err
        succeed(site.project, "stop")
    else:
        run.send_signal(getattr(signal, how))

    assert site.finish(run).status == (1 if how == "stop" else 128 + getattr(signal, how))
    assert not site.agents()
    if how == "stop":
        assert "loopdeck resume" in site.run(status=1).err
        succeed(site.project, "resume")
    site.agent(T1=FIX)
    site.run()
    assert git.git(site.root, "show", "--name-only", "--format=").split() == ["answer.txt", "half"]


def test_after_kill_9_the_next_run_ends_the_orphans_and_resumes(site):
    site.plan(["A", "a"], ["B", "b"], ["C", "c"])
    site.agent(A="touch a", B=f"touch b; {STUBBORN}sleep 600", C=f"touch c; {HANG}")
    run = site.start("--jobs", "2")
    site.until("hanging")
    site.until("detached")
    run.kill()
    run.wait()

    site.agent(implement=FIX)
    assert "that the last run had left" in site.run("--jobs", "2").out
    assert not site.agents()
    assert sorted(site.subjects()) == ["A: a", "B: b", "C: c"]
    assert {"a", "b", "c"} <= set(git.git(site.root, "ls-files").split())
    assert site.turns().count("A") == 1


def test_a_pause_holds_the_next_turn(site):
    site.plan(["A", "a"], ["B", "b"])
    site.agent(A='touch a "$NOTES/a"; until [ -e "$NOTES/go" ]; do sleep 0.02; done', B=FIX)
    run = site.start()
    site.until("a")
    succeed(site.project, "pause")
    assert call(site.project, "init", "Another").status == 1
    (site.notes / "go").touch()
    wait_for(lambda: site.loop.tasks[0].commit_hash)
    wait_for(lambda: site.status()["supervisor"]["pause"] == "paused")
    assert site.turns() == ["A"]
    succeed(site.project, "resume")
    assert site.finish(run).status == 0


@pytest.fixture
def pane(site, tmp_path):
    tmux = Tmux(tmp_path)
    site.plan(["T1", "Answer"])
    site.agent(T1=f'touch "$NOTES/at"; until [ -e "$NOTES/go" ]; do sleep 0.02; done; {FIX}')
    # tmux sometimes fails to collect a pane's exit status.
    shell = ["sh", "-c", '"$@"; echo "exit status $?"; read -r _', "sh"]
    try:
        tmux.start(["env", f"NOTES={site.notes}", *shell, *site.command()], site.root)
        tmux.wait_text("approve plan")
        assert not (site.notes / "turns").exists()
        tmux.keys("n")
        site.until("at")
        yield tmux
    finally:
        (site.notes / "go").touch()
        tmux.kill()


def test_under_the_dashboard_from_approval_to_done(site, pane):
    (site.notes / "go").touch()
    pane.wait_text("Done, verified")
    wait_for(lambda: not is_driven(site.project))
    pane.keys("q")
    pane.wait_text("exit status 0")


@pytest.mark.parametrize("how", ["closed", "killed"])
def test_a_dashboard_that_is_gone_leaves_no_agent(site, pane, how):
    if how == "closed":
        pane.run("kill-pane")
    else:
        psutil.Process(int(pane.ask("pane_pid"))).children()[0].kill()
    wait_for(lambda: not is_driven(site.project))
    assert not site.agents()
    assert site.drive.ending == "interrupted"


def test_a_detached_run_goes_on_to_done(site, pane):
    pane.keys("q", "d")
    pane.wait_text("exit status 1")
    (site.notes / "go").touch()
    wait_for(lambda: site.drive.ending == "done", 60)
