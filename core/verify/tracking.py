"""Failures as issues, followed across runs: the same one, fixed, or reopened."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.records import Issue
from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict
from loopdeck.core.verify.evidence import Tracked
from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.outcomes import Progress
from loopdeck.core.verify.report import Finding
from loopdeck.core.verify.runs import FLAKY

_SEVERITIES = {
    Gate.BUILD: IssueSeverity.CRITICAL,
    Gate.TYPE_CHECK: IssueSeverity.IMPORTANT,
    Gate.LINT: IssueSeverity.MINOR,
    Gate.TESTS: IssueSeverity.IMPORTANT,
}


@dataclass
class Tally:
    failing: list[Issue] = field(default_factory=list)
    new: int = 0
    fixed: int = 0
    reopened: int = 0

    def __str__(self) -> str:
        counts = {"new": self.new, "reopened": self.reopened, "fixed": self.fixed}
        return ", ".join(f"{number:,} {word}" for word, number in counts.items() if number)


class Tracker:
    """Brings a draft loop's issues, and the record of which failure each is, up to date."""

    def __init__(
        self,
        loop: AutonomousLoop,
        tracked: dict[str, list[Tracked]],
        source_of: Callable[[Finding], str] = lambda finding: "",
    ) -> None:
        self.tally = Tally()
        self._loop, self._tracked, self._source_of = loop, tracked, source_of
        self._locate()

    def _locate(self) -> None:
        """Another writer may have renumbered or dropped issues. They are known by what they say."""
        issues = self._loop.issues
        self._places = {issue.number: place for place, issue in enumerate(issues)}
        strays: list[Tracked] = []
        held = set()
        for entry in (entry for group in self._tracked.values() for entry in group):
            place = self._places.get(entry.number)
            if place is not None and issues[place].description == entry.description:
                held.add(entry.number)
            else:
                strays.append(entry)
        free: dict[str, list[int]] = {}
        for issue in reversed(issues if strays else []):
            if issue.number not in held and issue.reproducible:
                free.setdefault(issue.description, []).append(issue.number)
        for entry in strays:
            entry.number = numbers.pop() if (numbers := free.get(entry.description)) else 0
        for key, group in list(self._tracked.items()):
            group[:] = [entry for entry in group if entry.number]
            if not group:
                del self._tracked[key]

    def take(
        self, gate: Gate, findings: Sequence[Finding], tests: Progress, *, whole: bool
    ) -> None:
        """`whole` says that a failure which the gate no longer shows is gone."""
        groups: dict[str, list[Finding]] = {}
        for finding in findings:
            groups.setdefault(_key(gate, finding), []).append(finding)
        fresh: list[tuple[Tracked, Issue]] = []
        shown = set()
        for key, group in groups.items():
            entries = self._tracked.setdefault(key, [])
            for finding, source, entry in self._paired(
                group[:1] if group[0].test else group, entries
            ):
                fields = _fields(finding)
                if entry is None:
                    entries.append(entry := Tracked(0, "", ""))
                    fresh.append((entry, _new_issue(gate, fields)))
                else:
                    self.tally.reopened += self._issue(entry).fixed
                    self.tally.failing.append(self._change(entry, fields))
                entry.description, entry.source = fields["description"], source
                shown.add(id(entry))

        for key, entries in self._tracked.items():
            its_gate, test, *_ = json.loads(key)
            followed = test and gate is Gate.TESTS
            if its_gate == gate and (test in tests.passed if followed else whole):
                for entry in entries:
                    if id(entry) not in shown:
                        self._close(entry, flaky=test in tests.flaky)
        self._add(fresh)

    def set_aside(self, tests: set[str], reason: str) -> None:
        """Defer the issues of tests that will not run again."""
        for key, entries in self._tracked.items():
            for entry in entries if json.loads(key)[1] in tests else ():
                if self._issue(entry).needs_fix():
                    self._change(
                        entry, {"verdict": IssueVerdict.DEFERRED, "verdict_reason": reason}
                    )

    def _paired(
        self, findings: list[Finding], entries: list[Tracked]
    ) -> Iterator[tuple[Finding, str, Tracked | None]]:
        """Alike failures of one file pair up by their lines' text, and then in order."""
        by_source: dict[str, list[Tracked]] = {}
        open_last = sorted(entries, key=lambda entry: self._issue(entry).fixed)[::-1]
        for entry in open_last:
            by_source.setdefault(entry.source, []).append(entry)
        sources = [self._source_of(finding) for finding in findings]
        exact = [same.pop() if (same := by_source.get(source)) else None for source in sources]
        taken = set(map(id, exact))
        rest = [entry for entry in open_last if id(entry) not in taken]
        for finding, source, match in zip(findings, sources, exact, strict=True):
            yield finding, source, match or (rest.pop() if rest else None)

    def _issue(self, entry: Tracked) -> Issue:
        return self._loop.issues[self._places[entry.number]]

    def _change(self, entry: Tracked, fields: dict[str, Any]) -> Issue:
        issue = self._loop.issues[self._places[entry.number]] = self._issue(entry).model_copy(
            update=fields
        )
        return issue

    def _close(self, entry: Tracked, *, flaky: bool) -> None:
        if not self._issue(entry).fixed:
            self.tally.fixed += 1
            self._change(entry, {"fixed": True})
        if flaky:
            self._change(entry, {"verdict_reason": FLAKY})

    def _add(self, fresh: list[tuple[Tracked, Issue]]) -> None:
        first = len(self._loop.issues)
        self._loop.add_issues([issue for _, issue in fresh])
        for place, (entry, issue) in enumerate(fresh, first):
            entry.number, self._places[issue.number] = issue.number, place
            self.tally.failing.append(issue)
        self.tally.new += len(fresh)


def _key(gate: Gate, finding: Finding) -> str:
    what = () if finding.test else (finding.path, finding.code, finding.message)
    return json.dumps([gate, finding.test, *what])


def _fields(finding: Finding) -> dict[str, Any]:
    return {
        "description": finding.headline,
        "location": finding.location,
        "evidence": finding.evidence,
        "fixed": False,
        "fix_commit": None,
    }


def _new_issue(gate: Gate, fields: dict[str, Any]) -> Issue:
    return Issue(
        **fields,
        severity=_SEVERITIES[gate],
        reproducible=True,
        verdict=IssueVerdict.CONFIRMED,
        verdict_reason=f"Reproduced by the {gate.label} gate",
    )
