"""A run of the gates, as it happens, in a plain terminal or a CI log."""

import click

from loopdeck.cli.common import styled
from loopdeck.core.project import Project
from loopdeck.core.text import duration
from loopdeck.core.verify.logs import LogFollower, plain
from loopdeck.core.verify.runs import CheckRun, CheckState, Run, log_paths

_MARKS = {CheckState.PASSED: ("✓", "green"), CheckState.FAILED: ("✗", "red")}


class Progress:
    def __init__(self, project: Project, *, err: bool) -> None:
        self._project, self._err = project, err
        self._followers: list[LogFollower] = []
        self._printed: dict[int, int] = {}

    def update(self, run: Run, *, last: bool = False) -> None:
        self._followers = self._followers or list(map(LogFollower, log_paths(self._project, run)))
        for position, check in enumerate(run.checks):
            log = self._followers[position].read()
            end = log.size if last else log.length
            lines = (plain(log.line(n)) for n in range(self._printed.get(position, 0), end))
            self._printed[position] = end
            if text := "\n".join(styled(f"{check.gate.label:<10} │ {line}") for line in lines):
                click.echo(text, err=self._err)

    def finish(self, run: Run) -> None:
        self.update(run, last=True)
        outcome = styled(run.outcome(), "green" if run.green else "red", bold=True)
        click.echo("\n".join(["", *map(_result, run.checks), outcome]), err=self._err)


def _result(check: CheckRun) -> str:
    time = "" if check.seconds is None else duration(check.seconds)
    mark = styled(*_MARKS.get(check.state, ("·", None)))
    return f"{mark} " + styled(f"{check.gate.label:<10} {time:>6}  {check.summary}".rstrip())
