"""A clock that is set while loopdeck runs."""

import pytest

from support.driving import FIX

YEAR = 365 * 86_400


@pytest.mark.parametrize("jump", [YEAR, -YEAR])
def test_a_run_and_its_dashboard_carry_on(scene, jump):
    (clock := scene.notes / "clock").write_text("0")
    scene.faults = {"CLOCK": clock}
    scene.agent(T1=f'echo {jump} > "$NOTES/new"; mv "$NOTES/new" "$NOTES/clock"; {FIX}')
    with scene.dashboard() as screen:
        assert screen.shows("Answer")
        status, said = scene.execute(*scene.command("--headless"))
        assert status == 0, said
        assert screen.shows("Done, verified")
        assert screen.quit() == []
