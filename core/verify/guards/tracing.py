"""Following the gates' commands to every script, target and tool's options that they reach."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress

from loopdeck.core.errors import BadInput
from loopdeck.core.text import shorten
from loopdeck.core.verify.guards.arguments import read_arguments
from loopdeck.core.verify.guards.definition import UNKNOWN, Definition, Step
from loopdeck.core.verify.guards.files import Files
from loopdeck.core.verify.guards.links import Link, links, plain
from loopdeck.core.verify.guards.options import javascript, linters, pytest, typescript
from loopdeck.core.verify.guards.tasks import Body, Task, handover, placed
from loopdeck.core.verify.guards.terms import Terms
from loopdeck.core.verify.launchers import unwrap
from loopdeck.core.verify.stacks.node import MANAGERS

_OPTIONS = {
    "pytest": pytest.read,
    "ruff": linters.read_ruff,
    "mypy": linters.read_mypy,
    "pyright": linters.read_pyright,
    "jest": javascript.read_jest,
    "vitest": javascript.read_vitest,
}
# These prepare or report. They check nothing, so they may come and go.
_HOUSEKEEPING = re.compile(
    r"(?:echo|printf|true|:|(?:exit|return)(?! [1-9])"
    r"|mkdir|rm|rimraf|del-cli|cp|mv|ln|touch|chmod|sleep|cd"
    r"|cat|tee|tail|head|ls|pwd|unset|trap|source|\.|shift|which|command|for|case|esac|function"
    r"|python -m venv|venv|coverage (?:erase|combine|html|xml)"
    r"|(?:uv )?(?:pip3?|uv|poetry|npm|pnpm|yarn|bun) (?:install|sync|ci|venv)|go mod)(?: |$)"
)
_UNREADABLE = (BadInput, RecursionError, ValueError)  # the last is for a name no file can have
_MOST_DEFINITIONS = 100
_LONGEST_TEXT = 1000


class Tracer:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._waiting: deque[Task] = deque()
        self._values: dict[str, str] = {}

    def trace(self, gates: Iterable[Task]) -> dict[str, str]:
        self._waiting += gates
        while self._waiting and len(self._values) < _MOST_DEFINITIONS:
            task = self._waiting.popleft()
            if task.label not in self._values:
                self._values[task.label] = UNKNOWN
                with suppress(*_UNREADABLE):
                    self._values[task.label] = self._define(task.read(), task.folder).encode()
        return self._values

    def _define(self, body: Body, folder: str) -> Definition:
        steps = [
            step
            for script in body.scripts
            for link in links(script, folder)
            for step in self._steps(link, body.conditions)
        ]
        text = " && ".join(filter(None, map(plain, body.shown or body.scripts)))
        return Definition(shorten(text, _LONGEST_TEXT), steps)

    def _steps(self, link: Link, outer: list[str]) -> Iterator[Step]:
        conditions = [*outer, *link.conditions]
        if not (argv := unwrap(link.argv)):
            return
        if argv[0] in ("sh", "bash") and argv[1:2] == ["-c"] and argv[2:]:
            for inner in links(argv[2], link.folder):
                yield from self._steps(inner, conditions)
        elif handed := handover(self._files, argv, link.folder):
            self._waiting += handed.tasks
            terms = Terms(limits=conditions)
            # What follows an npm script's name most often goes to a test runner.
            read_arguments("jest" if argv[0] in MANAGERS else argv[0], handed.arguments, terms)
            yield from (Step(task.label, True, terms) for task in handed.tasks)
        elif not _HOUSEKEEPING.match(" ".join(argv)):
            if argv[0] in ("yarn", "pnpm") and argv[1:] and not argv[1].startswith("-"):
                argv = argv[1:]  # they also run the programs of packages
            program = "npm" if argv[0] in MANAGERS and argv[0] != "bun" else argv[0]
            terms = Terms(limits=conditions)
            read_arguments(program, argv[1:], terms)
            self._define_options(program, argv, link.folder)
            yield Step(placed(program.removeprefix("./"), link.folder), terms=terms)

    def _define_options(self, program: str, argv: list[str], folder: str) -> None:
        if program in ("tsc", "vue-tsc"):
            for path, definition in typescript.read_projects(self._files, argv, folder):
                self._values[f"the options in {path}"] = (
                    definition.encode() if definition else UNKNOWN
                )
            return
        label = placed(f"{program}'s options", folder)
        if program in _OPTIONS and label not in self._values:
            self._values[label] = UNKNOWN
            with suppress(*_UNREADABLE):
                source, terms = _OPTIONS[program](self._files.at(folder))
                self._values[label] = Definition(source, options=terms.in_order()).encode()
