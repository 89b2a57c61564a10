"""Which tasks are finished. That is for the driver and the operator to say, not the state file."""

from collections.abc import Callable
from functools import cache, partial

from loopdeck.core.loop import edits
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.records import LoopTask
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.project import Project
from loopdeck.core.store.changes import STATUS_VERBS
from loopdeck.core.store.draft import Draft
from loopdeck.core.store.journal import OPERATOR, JournalReader, is_agent, parse_event
from loopdeck.core.supervisor import Supervisor

_VERBS = {"added", *STATUS_VERBS.values()}
# Who gave which verb to what, newest first, by the first word of the task's id.
_Words = dict[str, list[tuple[str, str, str]]]


class Tally:
    """An agent can skip a task by writing `done`, and a stale copy can have one done twice.

    Use it from one thread at a time.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], TaskStatus] = {}
        self._checked: AutonomousLoop | None = None

    def mark(
        self, supervisor: Supervisor, id: str, status: TaskStatus, commit: str | None = None
    ) -> None:
        if task := supervisor.store.require()[0].get_task(id):  # it may have been removed
            supervisor.mark_task(id, status, commit)
            self._known[id, task.description] = status

    def correct(self, supervisor: Supervisor) -> None:
        """Undo what an agent has written since the last look. A new task is taken as it is."""
        supervisor.catch_up()
        if (loop := supervisor.store.require()[0]) is self._checked:
            return
        with supervisor.edit() as draft:  # its lock keeps the journal in step with the loop
            words = cache(partial(_words_on_tasks, supervisor.project))
            tasks = [self._corrected(draft, task, words) for task in draft.loop.tasks]
            if draft.events:
                edits.set_tasks(draft.loop, tasks)
        self._known = {(task.id, task.description): task.status for task in tasks}
        self._checked = loop

    def _corrected(self, draft: Draft, task: LoopTask, words: Callable[[], _Words]) -> LoopTask:
        was = self._known.get((task.id, task.description), task.status)
        flipped = (was is TaskStatus.DONE) != (task.status is TaskStatus.DONE)
        if not flipped or _is_operators_word(words(), task):
            return task
        if was is TaskStatus.RUNNING and draft.loop.emergency_stopped:
            was = TaskStatus.PENDING
        draft.tell("task", f"{STATUS_VERBS[was]} {task.id} {task.headline}")
        return task.model_copy(update={"status": was})


def _words_on_tasks(project: Project) -> _Words:
    words: _Words = {}
    for event in map(parse_event, reversed(JournalReader(project).read())):
        verb, _, rest = event.text.partition(" ")
        if event.kind == "task" and not is_agent(event.who) and verb in _VERBS:
            words.setdefault(rest.partition(" ")[0], []).append((event.who, verb, rest))
    return words


def _is_operators_word(words: _Words, task: LoopTask) -> bool:
    for who, verb, rest in words.get(task.id.partition(" ")[0], ()):
        if rest.startswith(f"{task.id} "):
            finished = verb == STATUS_VERBS[TaskStatus.DONE]
            return who == OPERATOR and finished == (task.status is TaskStatus.DONE)
    return False
