"""Commands name an issue by its number, so one that has none of its own gets the next."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from loopdeck.core.loop.records import Issue


class _Numbers:
    """Those that are taken."""

    def __init__(self, issues: Sequence[Issue]) -> None:
        self._taken = {0, *(issue.number for issue in issues)}
        self._highest = max(self._taken)

    def give(self, issues: Sequence[Issue]) -> None:
        self._highest = max([self._highest, *(issue.number for issue in issues)])
        for issue in issues:
            if issue.number in self._taken:
                issue.number = self._highest = self._highest + 1
            self._taken.add(issue.number)


def number_issues(issues: Sequence[Issue], beside: Sequence[Issue] = ()) -> None:
    _Numbers(beside).give(issues)


@dataclass
class Register:
    """Appends to a list of issues without going through it each time.

    It is only a memo, so all registers are equal, and none makes two loops differ.
    """

    _list: list[Issue] | None = field(default=None, compare=False)
    _ending: tuple[int, list[Issue]] | None = field(default=None, compare=False)
    _numbers: _Numbers | None = field(default=None, compare=False)

    def extend(self, issues: list[Issue], new: Sequence[Issue]) -> None:
        # The list is public, so it may have been replaced, cut or added to since the last time.
        untouched = issues is self._list and (len(issues), issues[-1:]) == self._ending
        numbers = self._numbers if untouched and self._numbers else _Numbers(issues)
        numbers.give(new)
        issues.extend(new)
        self._list, self._ending, self._numbers = issues, (len(issues), issues[-1:]), numbers
