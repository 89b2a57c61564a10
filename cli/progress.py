"""A run of the gates as it happens: redrawn in place in a terminal, line by line in a CI log."""

import os
import shutil
import time
from collections.abc import Iterator
from typing import TextIO

import click

from loopdeck.cli.common import styled
from loopdeck.cli.summary import Fact, lay_out, proof_rows
from loopdeck.core.project import Project
from loopdeck.core.text import duration, shorten, some
from loopdeck.core.verify.judging import Result
from loopdeck.core.verify.logs import Log, LogFollower, plain
from loopdeck.core.verify.proof import Proof, Survey
from loopdeck.core.verify.runs import CheckRun, CheckState, Run, log_paths

_MARKS = {
    CheckState.PASSED: ("✓", "green"),
    CheckState.FAILED: ("✗", "red"),
    CheckState.RUNNING: ("▶", "cyan"),
    CheckState.CANCELLED: ("■", "yellow"),
}
_MOST_STREAMED = 2000  # lines of one check
_MOST_FAILURES = 15  # likewise
_HEARTBEAT = 30  # seconds; some CI systems end a job that prints nothing


class Progress:
    def __init__(self, project: Project, out: TextIO, *, stream: bool | None) -> None:
        self.results: dict[int, Result] = {}
        self._project, self._out = project, out
        in_terminal = out.isatty() and os.environ.get("TERM") != "dumb"
        self._stream = not in_terminal if stream is None else stream
        self._redraws = in_terminal and not self._stream
        self._followers: list[LogFollower] = []
        self._states: dict[int, CheckState] = {}
        self._streamed: dict[int, int] = {}
        self._drawn = 0  # lines
        self._last_word = time.monotonic()

    def _print(self, lines: list[str]) -> None:
        if lines:
            self._last_word = time.monotonic()
            try:
                click.echo("\n".join(lines), self._out)
            except OSError:
                # With the reader gone the run still counts, and its status must still be true.
                os.dup2(os.open(os.devnull, os.O_WRONLY), self._out.fileno())

    def update(self, run: Run) -> None:
        self._followers = self._followers or list(map(LogFollower, log_paths(self._project, run)))
        if self._redraws:
            self._redraw(run)
            return
        for position, check in enumerate(run.checks):
            self._print(list(self._news(position, check)))
        if time.monotonic() - self._last_word > _HEARTBEAT:
            self._print([_line(check) for check in run.checks if check.state is CheckState.RUNNING])

    def _redraw(self, run: Run) -> None:
        lines = [
            _line(check, _last_line(follower.read()))
            for check, follower in zip(run.checks, self._followers, strict=True)
        ][: shutil.get_terminal_size().lines - 1]
        # Wrapping is off meanwhile, so that each line is one row and the way back up is known.
        self._print([f"{self._erasure()}\x1b[?7l" + "\n".join(lines) + "\x1b[?7h"])
        self._drawn = len(lines)

    def _erasure(self) -> str:
        return f"\x1b[{self._drawn}F\x1b[J" if self._drawn else ""

    def _news(self, position: int, check: CheckRun) -> Iterator[str]:
        before, self._states[position] = self._states.get(position, CheckState.WAITING), check.state
        if check.started is None or before not in (CheckState.WAITING, CheckState.RUNNING):
            return
        lead, ended = f"{check.gate.label:<10}", check.state is not CheckState.RUNNING
        if before is CheckState.WAITING:
            yield styled(f"{lead} $ {check.command}", bold=True)
        done = self._streamed.get(position, 0)
        if self._stream and done <= _MOST_STREAMED:
            log = self._followers[position].read()
            end = self._streamed[position] = max(log.size if ended else log.length, done)
            for number in range(done, min(end, _MOST_STREAMED)):
                yield styled(f"{lead} │ {shorten(plain(log.line(number)).expandtabs(), 2000)}")
            if end > _MOST_STREAMED:
                yield f"{lead} │ (the rest is only in the log)"

    def finish(self, run: Run, proof: Proof, survey: Survey) -> None:
        if not self._redraws:
            self.update(run)
        lines = [] if self._redraws else [""]
        logs = log_paths(self._project, run)
        for position, check in enumerate(run.checks):
            lines.append(_line(check))
            if check.state is CheckState.FAILED:
                lines += self._failures(self.results[position])
                lines.append(styled(f"    log: {os.path.relpath(logs[position])}", "bright_black"))
        facts = [
            Fact("run", f"{run.outcome()}, in {duration(run.seconds or 0)}", _colour(run)),
            Fact("flaky", some([name for check in run.checks for name in check.flaky]), "yellow"),
            *proof_rows(proof, survey),
        ]
        self._print([self._erasure() + lines[0], *lines[1:], "", *lay_out(facts)])

    def _failures(self, result: Result) -> Iterator[str]:
        findings = result.report.findings
        for finding in findings[:_MOST_FAILURES]:
            place = styled(f"{finding.location}  ", "cyan") if finding.path else ""
            yield f"    {place}{styled(finding.headline)}"
            if not finding.path and not self._stream:
                yield from (styled(f"      {line}") for line in finding.evidence.splitlines()[-12:])
        if len(findings) > _MOST_FAILURES:
            yield f"    and {len(findings) - _MOST_FAILURES:,} more"


def _colour(run: Run) -> str:
    return "green" if run.green else "red" if run.state == "finished" else "yellow"


def _last_line(log: Log) -> str:
    lines = (log.line(number) for number in range(log.size - 1, max(log.size - 5, -1), -1))
    return next(filter(None, (plain(line[-1000:]).strip() for line in lines)), "")


def _line(check: CheckRun, latest: str = "") -> str:
    seconds, said = check.seconds, check.summary
    if check.state is CheckState.RUNNING:
        seconds, said = time.time() - (check.started or 0), latest or check.command
    took = "" if seconds is None else duration(seconds)
    mark = styled(*_MARKS.get(check.state, ("·", None)))
    return f"{mark} " + styled(f"{check.gate.label:<10} {took:>6}  {said}".rstrip())
