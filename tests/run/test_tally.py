import json

from loopdeck import TaskStatus
from loopdeck.agents.run.tally import Tally
from loopdeck.core.store.journal import LOOPDECK
from loopdeck.core.supervisor import Supervisor
from support.commands import write_file


def test_many_tasks_that_an_agent_ticked_are_reset_and_the_operators_stays_done(project):
    write_file(project, {"task": "Goal", "tasks": [f"Task {n}" for n in range(300)]})
    driver, tally = Supervisor(project, LOOPDECK), Tally()
    tally.correct(driver)
    Supervisor(project).mark_task("T1", TaskStatus.DONE)
    state = json.loads(project.state.read_text())
    ticked = [task | {"status": "done"} for task in state["tasks"]]
    write_file(project, state | {"tasks": ticked, "batches": []})

    tally.correct(driver)

    loop = driver.store.require()[0]
    assert [task.status for task in loop.tasks] == ["done", *["pending"] * 299]
    assert loop.completed_batch_count() == 0
