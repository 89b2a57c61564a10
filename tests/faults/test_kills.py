"""`kill -9`, and a terminal that goes away."""

import random

import pytest

from support.driving import HANG
from support.waiting import wait_for


@pytest.mark.parametrize("writer", ["hook", "following", "verify", "import"])
def test_a_killed_writer_leaves_a_store_that_works_and_no_process(scene, writer):
    scene.doom(-1)
    whole = scene.attempt(writer)
    assert whole.acknowledged
    scene.check(whole)
    scene.doom(random.Random(writer).randrange(scene.touches() // 4, scene.touches() // 2))
    scene.check(scene.attempt(writer))


def test_a_killed_run_takes_its_agent_with_it(scene):
    scene.agent(T1=HANG)
    run = scene.spawn(*scene.command("--headless"))
    scene.until("hanging")
    run.kill()
    scene.wait_until_deserted()
    assert scene.loop.phase == "implement"


def test_a_killed_pane_takes_its_gates_with_it(scene):
    scene.configure("", gate="touch $NOTES/hanging && sleep 600")
    with scene.dashboard() as screen:
        assert screen.shows("Answer")
        screen.press("v")
        scene.until("hanging")
        screen.hang_up()
        wait_for(lambda: screen.process.poll() is not None)
        scene.wait_until_deserted()


def test_keys_that_are_typed_after_quit_do_no_harm(scene):
    with scene.dashboard() as screen:
        assert screen.shows("Answer")
        screen.press("q/?a")
        screen.process.wait(20)
        assert screen.quit() == []
