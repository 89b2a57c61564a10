from loopdeck import LoopPhase
from loopdeck.core.loop.pipeline import standings
from loopdeck.core.store.store import Store
from loopdeck.core.supervisor import Supervisor
from support.commands import FileAgent


def first_five(project):
    loop, reading = Store(project).require()
    return [standing.name for standing in standings(loop, reading.notes.visits).values()][:5]


def test_a_jump_skips_the_phases_between(project):
    Supervisor(project).init("Goal")
    Supervisor(project).set_phase(LoopPhase.VERIFY)
    assert first_five(project) == ["PASSED", "SKIPPED", "SKIPPED", "CURRENT", "AHEAD"]


def test_phases_that_nobody_watched_count_as_passed(project):
    Supervisor(project).init("Goal")
    FileAgent(project).write(phase="verify")
    assert first_five(project) == ["PASSED", "PASSED", "PASSED", "CURRENT", "AHEAD"]
