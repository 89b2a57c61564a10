import re

import pytest

from loopdeck.core.supervisor import Supervisor
from support import scenes
from support.commands import EXECUTABLE, succeed
from support.waiting import wait_for


def test_dashboards_count_each_other_and_say_who_did_what(project, tmux):
    scenes.fresh(project)
    tmux.start([EXECUTABLE], project.root, (160, 90))
    for command in (f"LOOPDECK_NAME=driver {EXECUTABLE}", f"{EXECUTABLE} --read-only"):
        tmux.run("split-window", "-c", project.root, command)
    tmux.run("select-layout", "even-vertical")
    tmux.run("select-pane", "-t", "%1")
    tmux.wait_text("3 watching")
    tmux.keys("a", "Shared", "Enter")
    wait_for(lambda: re.search("you +added T1", tmux.text()), explain=tmux.text)

    tmux.run("kill-pane", "-t", "%2")
    tmux.run("select-pane", "-t", "%0")
    tmux.wait_text("2 watching")
    wait_for(lambda: re.search("driver +added T1", tmux.text()), explain=tmux.text)
    assert "driver%1" in succeed(project, "log", "shared")


def test_a_stop_rings_and_takes_the_title_without_a_private_goal(project, tmux, tmp_path):
    Supervisor(project).begin("the password is hunter2", private=True)
    tmux.start([EXECUTABLE], project.root)
    wait_for(lambda: tmux.ask("pane_title") == "Design - project - loopdeck")
    tmux.run("pipe-pane", f"cat > {tmp_path}/raw")
    succeed(project, "stop")
    wait_for(lambda: tmux.ask("pane_title") == "[Stopped] project - loopdeck")
    wait_for(lambda: b"]2;" in (tmp_path / "raw").read_bytes())
    raw = (tmp_path / "raw").read_bytes()
    assert (raw.count(b"\a"), raw.count(b"loopdeck: Stopped: project")) == (1, 1)


def test_the_status_line_stays_text_in_tmux(project, tmux):
    succeed(project, "init", "#[fg=red]#{pid} #(true) #1")
    tmux.start("sleep 600", project.root)
    tmux.run("set", "-g", "status", "on", ";", "set", "-g", "status-right-length", "100")
    tmux.run("set", "-g", "status-right", f"#({EXECUTABLE} -C {project.root} status --line)")
    tmux.run("new-session", "-d", "-s", "outer", "-x", 160, "-y", 10, tmux.attach_command("0"))
    screen = lambda: tmux.run("capture-pane", "-p", "-t", "outer")  # noqa: E731
    wait_for(lambda: "#[fg=red]#{pid} #(true) #1" in screen(), explain=screen)


@pytest.mark.parametrize(
    ("variables", "forbidden", "needed"),
    [
        ("NO_COLOR=1", r"\x1b\[([34]8;|[349][0-7]m)", r"\x1b\[(\d;)*7m"),
        ("TERM=xterm COLORTERM=", r"\x1b\[[34]8;", r"\x1b\[9[15]m"),
        ("LC_ALL=C", r"[^\x00-\x7f]", r"\+-"),
    ],
    ids=["no-colour", "sixteen", "ascii"],
)
def test_plain_terminals(project, tmux, variables, forbidden, needed):
    scenes.revalidating(project)
    tmux.start(f"env {variables} {EXECUTABLE}", project.root)
    for keys, text in (((), "Token bucket"), (("a",), "Depends on"), (("Escape", "?"), "Moving")):
        if "Escape" in keys:
            tmux.keys("Escape")
            tmux.wait_no_text("Depends on")
        tmux.keys(*keys[-1:])
        tmux.wait_text(text)
        screen = tmux.run("capture-pane", "-pe")
        assert not re.search(forbidden, screen)
        assert re.search(needed, screen)
