"""Which tasks are finished. That is for the driver and the operator to say, not the state file."""

from loopdeck.core.loop.records import LoopTask
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.store.changes import STATUS_VERBS
from loopdeck.core.store.journal import OPERATOR, JournalReader, is_agent, parse_event
from loopdeck.core.supervisor import Supervisor


class Tally:
    """An agent can skip a task by writing `done`, and a stale copy can have one done twice.

    Use it from one thread at a time.
    """

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], TaskStatus] = {}

    def mark(
        self, supervisor: Supervisor, id: str, status: TaskStatus, commit: str | None = None
    ) -> None:
        if task := supervisor.store.require()[0].get_task(id):  # it may have been removed
            supervisor.mark_task(id, status, commit)
            self._known[id, task.description] = status

    def correct(self, supervisor: Supervisor) -> None:
        """Undo what an agent has written since the last look. A new task is taken as it is."""
        with supervisor.edit() as draft:  # its lock keeps the journal in step with the loop
            known = {}
            wrong = []
            for task in draft.loop.tasks:
                key = task.id, task.description
                was = self._known.get(key, task.status)
                flipped = (was is TaskStatus.DONE) != (task.status is TaskStatus.DONE)
                if flipped and not _is_operators_word(supervisor, task):
                    wrong.append((task.id, was))
                else:
                    known[key] = task.status
            self._known = known
        for id, was in wrong:
            cannot_run = was is TaskStatus.RUNNING and draft.loop.emergency_stopped
            self.mark(supervisor, id, TaskStatus.PENDING if cannot_run else was)


def _is_operators_word(supervisor: Supervisor, task: LoopTask) -> bool:
    for line in reversed(JournalReader(supervisor.project).read()):
        if (event := parse_event(line)).kind != "task" or is_agent(event.who):
            continue
        verb, _, rest = event.text.partition(" ")
        if rest.startswith(f"{task.id} ") and verb in ("added", *STATUS_VERBS.values()):
            finished = verb == STATUS_VERBS[TaskStatus.DONE]
            return event.who == OPERATOR and finished == (task.status is TaskStatus.DONE)
    return False
