import threading

import pytest

from loopdeck import LoopPhase
from loopdeck.core.clock import Clock
from loopdeck.core.errors import Refused
from loopdeck.core.live.state import GONE, Changing, Session
from loopdeck.core.store.stop_flag import raise_stop_flag
from support import driven_scenes, scenes
from support.driven_scenes import RecordingDriver
from support.pilot import dashboard, synchronously


@pytest.fixture
def stage(project, request):
    def set_up(scene):
        drive = getattr(driven_scenes, scene)(project)
        request.addfinalizer(drive.release)
        return drive

    return set_up


@synchronously
async def test_output_shows_live_as_text_and_gives_its_place_back(project, stage):
    drive = stage("one_turn")
    async with dashboard(project) as operator:
        await operator.sees("4 passed in 0.31s")
        assert "Edit api/app.py" in operator.line_with("T3 Middleware")
        assert "31.2k · $0.35" in operator.line_with("T1 Token bucket")
        drive.print(6, "[/] list[int] \x1b]52;c;aGk=\x07\x1b[2Jafter\n")
        await operator.sees("[/] list[int] after")
        await operator.press("3")
        await operator.until(lambda: "4 passed" not in operator.text())
        await operator.press("1")
        await operator.sees("4 passed")


@synchronously
async def test_any_turns_log_and_prompt_can_be_read(project, stage):
    drive = stage("one_turn")
    async with dashboard(project) as operator:
        await operator.press("T")
        await operator.sees("silent for 5 minutes")
        await operator.press("enter")
        await operator.sees("Turn 6")
        drive.print(6, "word " * 100 + "end\n")
        await operator.sees("word end")
        await operator.press("T", "G", "enter")
        await operator.sees("The design is written.")
        await operator.press("w")
        await operator.sees("# Your part: design")
        await operator.press("w")
        await operator.sees("The design is written.")
        await operator.press("escape")
        await operator.until(lambda: set(operator.app.view.outputs) == {6})
        assert operator.app.stage.panel.selected.number == 1  # back in the list, where it was left
        await operator.press("enter", "1")
        assert operator.app.stage is operator.deck


@synchronously
async def test_the_header_fits_four_turns_and_leaves_out_who_is_gone(project, stage):
    stage("four_turns")
    with Changing(project.store) as live:
        live.join("one", session := Session(agent="codex"))
        session.enter(GONE)
    async with dashboard(project, size=(80, 24)) as operator:
        header = operator.text().splitlines()[0]
        assert "Add rate limiting to the API" in header
        assert "claude ×4" in header
        assert "$1.31" in header
        assert "codex" not in header


@synchronously
async def test_n_approves_once_and_then_the_run_moves_the_phases(project, stage):
    stage("approval")
    async with dashboard(project) as operator:
        await operator.sees("approve plan")
        await operator.sees("One token bucket for each client")
        await operator.press("n")
        await operator.until(lambda: operator.loop.phase is LoopPhase.IMPLEMENT)
        for key in "nPN":
            await operator.press("escape", key)
            await operator.is_told("moves the phases")
        assert operator.loop.phase is LoopPhase.IMPLEMENT
        assert "APPROVAL" not in operator.text()


@synchronously
async def test_a_rate_limit_counts_down_with_no_change_to_the_files(project, stage):
    stage("rate_limited")
    now = [scenes.CLOCK.now()]
    async with dashboard(project, clock=Clock(lambda: now[0])) as operator:
        await operator.sees("in 4:07")
        now[0] += 8
        await operator.sees("in 3:59")


@pytest.mark.parametrize(
    ("keys", "call"), [(["q", "s"], "end"), (["q", "d"], "detach"), (["ctrl+c"] * 2, "end")]
)
@synchronously
async def test_quitting_asks_what_becomes_of_the_run(project, stage, keys, call):
    stage("one_turn")
    driver = RecordingDriver()
    async with dashboard(project, driver=driver) as operator:
        await operator.press("q")
        await operator.sees("The run is still going")
        await operator.press("escape")
        await operator.until(lambda: "still going" not in operator.text())
        assert not driver.calls
        await operator.press(*keys)
        await operator.until(lambda: operator.app.return_code == 0)
    assert driver.calls == [call]


@synchronously
async def test_the_dashboard_stays_until_the_run_has_ended(project, stage):
    stage("one_turn")
    driver, ended = RecordingDriver(), threading.Event()
    driver.end = lambda: ended.wait(15)
    async with dashboard(project, driver=driver) as operator:
        await operator.press("q", "s", "q")
        await operator.is_told("Stopping the run")
        assert operator.app.return_code is None
        assert "still going" not in operator.text()
        ended.set()
        await operator.until(lambda: operator.app.return_code == 0)


@pytest.mark.parametrize("driver", [None, RecordingDriver(running=False)])
@synchronously
async def test_with_no_run_of_its_own_it_quits_at_once(project, stage, driver):
    stage("one_turn")
    async with dashboard(project, driver=driver) as operator:
        await operator.press("q")
        await operator.until(lambda: operator.app.return_code == 0)


@pytest.mark.parametrize("stopped", [False, True])
@synchronously
async def test_r_lifts_what_holds_the_loop_and_restarts_the_driver(project, stage, stopped):
    stage("interrupted")
    if stopped:
        raise_stop_flag(project, "Enough")
    driver = RecordingDriver(running=False)
    async with dashboard(project, driver=driver) as operator:
        await operator.sees("STOPPED" if stopped else "INTERRUPTED")
        await operator.press("r")
        await operator.until(lambda: "r resumes" not in operator.text())
        await operator.until(lambda: driver.calls)
        await operator.press("r")
        await operator.is_told("Nothing to resume")
    assert driver.calls == ["restart"]
    assert not project.stop_flag.exists()


@synchronously
async def test_a_restart_that_is_refused_says_why(project, stage):
    def refuse():
        raise Refused("There are uncommitted changes.")

    stage("interrupted")
    driver = RecordingDriver(running=False)
    driver.restart = refuse
    async with dashboard(project, driver=driver) as operator:
        await operator.press("r")
        await operator.is_told("uncommitted changes")
