"""The plan as a tree: batches, their tasks, and what ties the tasks together."""

from itertools import chain, islice

from loopdeck.core.clock import Clock
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.records import LoopTask
from loopdeck.core.loop.vocabulary import TaskStatus
from loopdeck.core.text import matches
from loopdeck.core.view import View
from loopdeck.tui.marks import STATUS, Mark
from loopdeck.tui.panel import Subject, ViewPanel
from loopdeck.tui.rows import Row, clip, first_fitting, fit, key_hint, meter, spread, width_of
from loopdeck.tui.turn_rows import terse_usage
from loopdeck.tui.welcome import offer

Node = tuple[int, LoopTask | None]  # a batch's position, and one of its tasks or none

WAITED_FOR, WAITING, COLLIDING = ("↑", "info"), ("↓", "accent"), ("⚠", "warning")
_WIDEST_ID = 14
_MOST_NAMED = 4
_LEAST_OUTPUT = 14  # columns in which an agent's line still says something
_WITH_USAGE = 60  # columns from which usage has a column of its own
_TEXT_STYLES = {TaskStatus.DONE: "muted", TaskStatus.RUNNING: "bold", TaskStatus.FAILED: "error"}


class BatchTree(ViewPanel[Node]):
    NAME = "Batches"
    FILTER_HINT = "words from an id, a description, a file or a status"

    def __init__(self, action: str, view: View, clock: Clock) -> None:
        super().__init__(action, view, clock)
        self.folded: set[int] = set()
        self._last_tasks: set[int] = set()
        self._id_width = self._text_width = 0
        self._ties: tuple[LoopTask | None, dict[str, Mark]] = (None, {})

    @property
    def plan(self) -> Plan:
        assert self.view.plan is not None
        return self.view.plan

    @property
    def subject(self) -> Subject:
        return self.selected[1] if self.selected else None

    def rebuild(self) -> None:
        nodes: list[Node] = []
        words, was_empty = self.query_text.lower().split(), not self.items
        self._last_tasks, self._ties = set(), (None, {})
        for position, batch in enumerate(self.plan.batches if self.view.plan else ()):
            tasks = batch.tasks
            if words and not (tasks := [t for t in tasks if matches(words, _searched(t))]):
                continue
            nodes.append((position, None))
            if tasks and (words or position not in self.folded):
                nodes += [(position, task) for task in tasks]
                self._last_tasks.add(id(tasks[-1]))
        self.set_items(nodes, lambda node: node[1].id if node[1] else node[0])
        if nodes:
            tasks = self.plan.tasks
            self._id_width = min(max((len(task.id) for task in tasks), default=0), _WIDEST_ID)
            self._text_width = max((len(task.description) for task in tasks), default=0)
        if was_empty and not words:
            self.cursor = self._where_the_work_is(nodes)

    def _where_the_work_is(self, nodes: list[Node]) -> int:
        running = (n for n, (_, t) in enumerate(nodes) if t and t.status is TaskStatus.RUNNING)
        unfinished = (
            n
            for n, (position, task) in enumerate(nodes)
            if task is None and self.plan.batch_progress(position)[0] is not TaskStatus.DONE
        )
        return next(chain(running, unfinished), 0)

    # Folding

    def toggle_fold(self) -> None:
        if self.selected:
            self.sideways(1 if self.selected[0] in self.folded else -1)

    def sideways(self, step: int) -> None:
        if self.selected is None:
            return
        position = self.selected[0]
        if step > 0:
            self.folded.discard(position)
        else:
            self.folded.add(position)
            self.cursor = self.items.index((position, None))
        self.rebuild()
        self.move()

    def pressed(self, x: int, y: int) -> None:
        if x <= 4 and self.top + y == self.cursor and self.subject is None:
            self.toggle_fold()

    # Drawing

    def titles(self) -> list[Row]:
        if not self.view.plan or not self.plan.tasks:
            return [[]]
        plan = self.plan
        batches = (f"{plan.batches_done:,}/{len(plan.batches):,} ", "muted")
        tasks = f" {plan.done:,}/{len(plan.tasks):,}"
        return [
            [batches, *meter(plan.done, len(plan.tasks), width, "success"), (label, "muted")]
            for width, label in ((16, f"{tasks} tasks"), (8, f"{tasks} tasks"), (0, tasks))
        ]

    def hints(self) -> list[Row]:
        if not self._tied():
            return [[]]
        marks = set(self._tied().values())
        legend = ((WAITED_FOR, "waits for"), (WAITING, "unblocks"), (COLLIDING, "collides"))
        row: Row = []
        for mark, meaning in legend:
            row += [("  " if row else "", ""), mark, (f" {meaning}", "muted")] * (mark in marks)
        return [row]

    def when_empty(self, width: int) -> list[Row]:
        return [[("No tasks yet", "muted")], key_hint("add_task", "adds one"), *offer(self.view)]

    def draw_item(self, item: Node, width: int) -> Row:
        position, task = item
        return self._draw_task(position, task, width) if task else self._draw_batch(position, width)

    def _draw_batch(self, position: int, width: int) -> Row:
        batch = self.plan.batches[position]
        status, done = self.plan.batch_progress(position)
        folded = position in self.folded and not self.query_text
        name: Row = [
            ("▸ " if folded else "▾ ", "muted"),
            STATUS[status],
            (f" Batch {position + 1}", "muted bold" if status is TaskStatus.DONE else "bold"),
        ]
        tally: Row = [(f"{done:,}/{len(batch.tasks):,}", "muted")]
        if self.plan.conflicts(position) or batch.has_conflicts:
            style = "muted" if status is TaskStatus.DONE else "warning"
            notes = ("  ⚠ conflict: runs in sequence", "  ⚠ conflict")
            room = width - width_of(tally) - 1
            name = first_fitting(room, *([*name, (note, style)] for note in notes))
        return spread(name, tally, width)

    def _draw_task(self, position: int, task: LoopTask, width: int) -> Row:
        tie = self._tied().get(task.id)
        start: Row = [
            (tie[0], f"{tie[1]} bold") if tie else (" ", ""),
            (" ╰ " if id(task) in self._last_tasks else " ├ ", "border"),
            STATUS[task.status],
            (" ", ""),
            *fit([(task.id, f"{tie[1]} bold" if tie else "muted")], self._id_width),
            (" ", ""),
        ]
        text: Row = [(task.headline, tie[1] if tie else _TEXT_STYLES.get(task.status, ""))]
        room = width - width_of(start)
        end, news = self._ending(task, room), self._news(task, room)
        room -= width_of(end)

        column = min(self._text_width, room * 3 // 5) + 2
        versions = self._annotations(position, task)
        if news and task.id not in self.plan.faults:
            taken = column if room - column >= _LEAST_OUTPUT else width_of(clip(text, room)) + 2
            if (spare := room - taken) >= min(width_of(news), _LEAST_OUTPUT):
                news = clip(news, spare)
                taken = room - width_of(news) if task.status is TaskStatus.DONE else taken
                return [*start, *fit([*fit(text, taken - 1), (" ", ""), *news], room), *end]
        notes = first_fitting(room - column, *versions)
        if width_of(notes) > room - column or room < 44:
            own = min(width_of(clip(text, room)) + 2, max(room // 2, 12))
            notes = first_fitting(room - own, *versions)
            column = max(room - width_of(notes), own)
        body = [*fit(text, column - 1), (" ", ""), *notes] if notes else text
        return [*start, *fit(body, room), *end]

    def _usage(self, task: LoopTask) -> str:
        drive = self.view.drive
        return terse_usage(drive.by_task[task.id]) if drive and task.id in drive.by_task else ""

    def _ending(self, task: LoopTask, room: int) -> Row:
        """The task's usage and its commit, as far as there is room."""
        usage, commit = self._usage(task), (task.commit_hash or "")[:7]
        if usage and room > _WITH_USAGE:
            return [(f" {usage}  {commit:<7}", "muted")]
        return [(" ", ""), (commit, "muted")] if commit and room > 48 else []

    def _news(self, task: LoopTask, room: int) -> Row:
        """What says more than its ties do: its agent's last line, or in the end its usage."""
        for turn in self.view.current_turns:
            if turn.task == task.id and turn.ended is None and turn.last_line:
                return [(turn.last_line, "info")]
        usage = self._usage(task) if task.status is TaskStatus.DONE and room <= _WITH_USAGE else ""
        return [(usage, "muted")] if usage else []

    def _annotations(self, position: int, task: LoopTask) -> list[Row]:
        """What follows a task's description, in ever shorter versions."""
        if fault := self.plan.faults.get(task.id):
            brief = fault.removeprefix("dependency ").removeprefix(f"{task.id} depends on ")
            return [[(f"✗ {text}", "error bold")] for text in (fault, brief)]
        needs: Row = [(f"← {_named(task.depends_on)}", "muted")] if task.depends_on else []
        conflicts = self.plan.conflicts(position).get(task.id)
        if not conflicts:
            return [needs]
        style = "muted" if task.status is TaskStatus.DONE else "warning"
        first = conflicts[0]
        others = (name for name in first.tasks if name != task.id)
        rivals = _named(list(islice(others, _MOST_NAMED)), len(first.tasks) - 1)
        more = " …" if len(conflicts) > 1 or len(first.files) > 1 else ""
        whole = (f"⚠ {first.files[0]}: {rivals}{more}", style)
        marked = (f"{whole[0]}{' (undeclared)' * self.plan.is_undeclared(first)}", style)
        short = (f"⚠ {first.files[0].rpartition('/')[2]}: {rivals}", style)
        lead = [*fit(needs, max(width_of(needs) + 2, 9))] if needs else []
        tight = [*needs, (" " * bool(needs), ""), short]
        return [[*lead, marked], [*lead, whole], tight, [whole], [short]]

    def _tied(self) -> dict[str, Mark]:
        """How other tasks relate to the selected one."""
        position, task = self.selected or (0, None)
        if task is not self._ties[0]:
            ties: dict[str, Mark] = {}
            if task:
                for conflict in self.plan.conflicts(position).get(task.id, ()):
                    ties |= dict.fromkeys(conflict.tasks, COLLIDING)
                ties |= dict.fromkeys(self.plan.dependents.get(task.id, ()), WAITING)
                ties |= dict.fromkeys(task.depends_on, WAITED_FOR)
                ties.pop(task.id, None)
            self._ties = (task, ties)
        return self._ties[1]


def _searched(task: LoopTask) -> str:
    return f"{task.id} {task.description} {task.status} {' '.join(task.touches_files)}"


def _named(ids: list[str], total: int = 0) -> str:
    hidden = (total or len(ids)) - _MOST_NAMED
    return " ".join(ids[:_MOST_NAMED]) + (f" +{hidden:,}" if hidden > 0 else "")
