import pytest

from loopdeck.tui.app import Dashboard
from support import driven_scenes, scenes

SIZES = {"80x24": (80, 24), "wide": (140, 38)}
STATES = [
    *("empty", "fresh", "implementing", "revalidating", "stopped", "blocked", "done"),
    *("stale", "weakened", "forced", "hooked", "paused", "handed_off"),
    *("done_unverified", "broken", "broken_at_first", "faulty_plan", "hostile_text"),
]
DRIVEN = [
    "approval",
    "one_turn",
    "four_turns",
    "needs_context",
    "rate_limited",
    "interrupted",
    "driven_to_done",
]


@pytest.fixture
def picture(snap_compare, project, monkeypatch, request):
    monkeypatch.delenv("NO_COLOR", raising=False)

    def compare(state, size, keys=(), **options):
        if state in DRIVEN:
            request.addfinalizer(getattr(driven_scenes, state)(project).release)
        else:
            getattr(scenes, state)(project)

        async def settle(pilot):
            await pilot.app.caught_up()
            await pilot.press(*keys)
            await pilot.app.workers.wait_for_complete()
            await pilot.pause()

        app = Dashboard(project, clock=scenes.CLOCK, **options)
        return snap_compare(app, terminal_size=size, run_before=settle)

    return compare


@pytest.mark.parametrize("theme", ["dark", "light"])
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("state", STATES)
def test_state(picture, state, size, theme):
    assert picture(state, SIZES[size], theme=theme)


@pytest.mark.parametrize("size", [(40, 12), (60, 50), (200, 50)], ids=str)
def test_other_shapes(picture, size):
    assert picture("revalidating", size, ["3"])


@pytest.mark.parametrize(
    ("name", "state", "keys"),
    [
        ("task", "implementing", ["j", "enter"]),
        ("issue", "revalidating", ["3", "enter"]),
        ("log", "revalidating", ["2", "enter"]),
        ("history", "done", ["H"]),
        ("handoff", "handed_off", ["D"]),
        ("alerts", "weakened", ["A"]),
        ("filter", "revalidating", ["3", "/", *"is:open", "enter"]),
        ("add_task", "implementing", ["a"]),
        ("stop", "implementing", ["X"]),
        ("mark", "implementing", ["m"]),
        ("help", "implementing", ["?"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_over_the_dashboard(picture, name, state, keys):
    assert picture(state, (120, 34), keys)


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("state", DRIVEN)
def test_driven(picture, state, size):
    assert picture(state, SIZES[size])


@pytest.mark.parametrize(
    ("name", "state", "keys"),
    [
        ("turns", "four_turns", ["T"]),
        ("output", "one_turn", ["T", "enter"]),
        ("prompt", "one_turn", ["w"]),
        ("task", "one_turn", ["enter"]),
        ("denials", "rate_limited", ["D"]),
        ("quit", "one_turn", ["q"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_over_a_driven_dashboard(picture, name, state, keys):
    assert picture(state, SIZES["80x24"], keys, driver=driven_scenes.RecordingDriver())


def test_read_only(picture):
    assert picture("implementing", SIZES["80x24"], read_only=True)
