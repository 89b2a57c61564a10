"""The agent's moves in Design, Plan and Implement."""

from loopdeck.agents.demo import git
from loopdeck.agents.demo.desk import GLANCE, Desk
from loopdeck.agents.demo.story import Job
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.records import LoopTask
from loopdeck.core.loop.vocabulary import LoopPhase, TaskStatus


def design(desk: Desk) -> float:
    for thought in desk.story.design:
        if pause := desk.say_once(thought):
            return pause
    return desk.report_finding() or desk.go(LoopPhase.PLAN)


def plan(desk: Desk) -> float:
    return _plan_a_task(desk) or desk.go(LoopPhase.IMPLEMENT)


def implement(desk: Desk) -> float:
    if pause := _plan_a_task(desk):  # the operator may have cut Plan short
        return pause
    plan, tasks = Plan(desk.loop), open_tasks(desk)
    if not tasks:
        return desk.go(LoopPhase.VERIFY)
    earliest = min(map(plan.batch_of, tasks))
    batch = [task for task in tasks if plan.batch_of(task) == earliest]
    if task := next((task for task in plan.startable() if task in batch), None):
        desk.supervisor.mark_task(task.id, TaskStatus.RUNNING)
        return GLANCE
    for task in batch:
        collides = task.status is TaskStatus.PENDING and not plan.unmet(task)
        if collides and (pause := desk.say_once(f"{task.id} waits: {plan.obstacle(task)}")):
            return pause
    if running := [task for task in tasks if task.status is TaskStatus.RUNNING]:
        return _work(desk, running)
    for task in tasks:
        if task.status is TaskStatus.FAILED:
            desk.supervisor.mark_task(task.id, TaskStatus.PENDING)
            return desk.say(f"{task.id} was marked failed, so I will try it again")
    return desk.say(f"{tasks[0].id} cannot start: {plan.obstacle(tasks[0])}")


def open_tasks(desk: Desk) -> list[LoopTask]:
    return [task for task in desk.loop.tasks if task.status is not TaskStatus.DONE]


def unplanned(desk: Desk) -> list[Job]:
    planned = {task.description for task in desk.loop.tasks}
    return [
        job
        for job in desk.story.tasks
        if job.description not in planned and not desk.remembers(job.description)
    ]


def _plan_a_task(desk: Desk) -> float | None:
    for job in unplanned(desk):
        needs = [task.id for task in desk.loop.tasks if task.description in job.needs]
        id = Plan(desk.loop).suggested_id()
        desk.supervisor.add_task(id, job.description, job.paths, needs, job.verification)
        desk.remember(job.description)
        return GLANCE
    return None


def _work(desk: Desk, running: list[LoopTask]) -> float:
    """Finish a task that is ready, or else edit for the one that is furthest behind."""
    jobs = {task.id: desk.story.job(task.description) for task in running}
    for id, job in jobs.items():
        if not desk.workspace.due(job):
            commit = git.commit(desk.project.root, f"{id}: {job.description}", job.paths)
            desk.supervisor.mark_task(id, TaskStatus.DONE, commit)
            return GLANCE
    behind = min(jobs.values(), key=lambda job: len(job.edits) - len(desk.workspace.due(job)))
    return desk.edit(desk.workspace.due(behind)[0])
