"""`loopdeck issue`."""

import re
from typing import TYPE_CHECKING

import click

from loopdeck.cli.common import Group, json_option, say, say_json, styled, supervisor
from loopdeck.core.errors import BadInput
from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict

if TYPE_CHECKING:
    from loopdeck.core.loop.records import Issue

_COLOURS = {IssueSeverity.CRITICAL: "red", IssueSeverity.IMPORTANT: "yellow"}


def _number(text: str) -> int:
    if not re.fullmatch(r"#?[0-9]{1,18}", text):
        raise BadInput(f"'{text}' is not an issue's number. List them with: loopdeck issue list")
    return int(text.lstrip("#"))


def issue_line(issue: "Issue") -> str:
    severity = styled(f"{issue.severity:<9}", _COLOURS.get(issue.severity))
    where = f"{issue.location}  " if issue.location else ""
    rest = styled(f"{issue.standing():<14}  {where}{issue.description}")
    return f"#{issue.number:<4} {severity}  {rest}"


@click.group(cls=Group)
def issue() -> None:
    """Report and triage issues."""


@issue.command()
@click.argument("description", nargs=-1, required=True)
@click.option("--severity", default="minor", metavar="S", help="nit, minor, important or critical.")
@click.option("--location", default="", metavar="FILE:LINE")
@click.option("--evidence", default="", metavar="TEXT")
def add(description: tuple[str, ...], severity: str, location: str, evidence: str) -> None:
    """Report an issue. It is minor unless you say otherwise."""
    level = IssueSeverity.parse(severity, "severity")
    say(supervisor().add_issue(" ".join(description), level, location, evidence))


@issue.command()
@click.argument("number")
@click.argument("verdict")
@click.option("--reason", default="", metavar="TEXT")
def verdict(number: str, verdict: str, reason: str) -> None:
    """Judge an issue.

    VERDICT is confirmed, false_positive, deferred or needs_context.
    """
    say(supervisor().judge_issue(_number(number), IssueVerdict.parse(verdict, "verdict"), reason))


@issue.command()
@click.argument("number")
@click.option("--commit", metavar="HASH", help="The commit that holds the fix.")
def fixed(number: str, commit: str | None) -> None:
    """Mark an issue as fixed."""
    say(supervisor().mark_issue(_number(number), fixed=True, commit=commit))


@issue.command()
@click.argument("number")
def reopen(number: str) -> None:
    """Mark an issue as not fixed after all."""
    say(supervisor().mark_issue(_number(number), fixed=False))


@issue.command("list")
@click.argument("terms", nargs=-1, metavar="[FILTER]")
@json_option
def list_(terms: tuple[str, ...], as_json: bool) -> None:
    """List the issues.

    FILTER is words, severity:critical, verdict:confirmed, is:open, is:fixed or file:api/.
    """
    from loopdeck.core.loop.issue_filter import filter_issues

    loop, _ = supervisor().store.require()
    issues = filter_issues(loop.issues, " ".join(terms))
    if as_json:
        say_json([issue.model_dump() for issue in issues])
    elif issues:
        click.echo("\n".join(map(issue_line, issues)))
    else:
        click.echo("No issue matches." if loop.issues else "There are no issues.", err=True)
