"""The filter language of the issue table and of `issue list`."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import TypeVar

from loopdeck.core.errors import BadInput
from loopdeck.core.loop.records import Issue
from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict

Test = Callable[[Issue], bool]
Choice = TypeVar("Choice")

# A closing quote is optional, because the filter applies while it is being typed.
_TERM = re.compile(r'(-?)(?:(severity|verdict|is|file):)?(?:"([^"]*)"?|(\S*))', re.IGNORECASE)
_STATES: dict[str, Test] = {
    "open": Issue.is_open,
    "closed": lambda issue: not issue.is_open(),
    "fixed": lambda issue: issue.fixed,
    "untriaged": Issue.awaits_verdict,
}


def filter_issues(issues: Iterable[Issue], query: str) -> list[Issue]:
    """The issues that meet every term. `-` negates a term, and `,` offers a choice of values."""
    found = list(issues)
    for negated, key, quoted, bare in _TERM.findall(query):
        if value := (quoted or bare).lower():
            test = _test(key.lower(), value)
            found = [issue for issue in found if test(issue) != bool(negated)]
    return found


def _test(key: str, value: str) -> Test:
    match key:
        case "severity":
            severities = _chosen(key, value, {word.value: word for word in IssueSeverity})
            return lambda issue: issue.severity in severities
        case "verdict":
            verdicts = _chosen(key, value, {**{w.value: w for w in IssueVerdict}, "none": None})
            return lambda issue: issue.verdict in verdicts
        case "is":
            states = _chosen(key, value, _STATES)
            return states[0] if len(states) == 1 else lambda i: any(test(i) for test in states)
        case "file":
            path = value.replace("\\", "/").removeprefix("./")
            return lambda issue: path in issue.location.lower().replace("\\", "/")
    if re.fullmatch(r"#\d{1,9}", value):
        return lambda issue: issue.number == int(value[1:])
    return lambda issue: (
        value in issue.description.lower()
        or value in issue.location.lower()
        or value == issue.severity
        or value == issue.verdict
        or value in issue.evidence.lower()
    )


def _chosen(key: str, value: str, choices: Mapping[str, Choice]) -> list[Choice]:
    """The choices that `value` names. The start of a name is enough."""
    chosen = []
    for start in filter(None, value.replace("-", "_").split(",")):
        named = [choice for name, choice in choices.items() if name.startswith(start)]
        if not named:
            raise BadInput(f"{key}:{start} is unknown. Use {', '.join(choices)}.")
        chosen += named
    return chosen
