"""Keys that triage an issue, or open its file."""

import os
import shlex
import subprocess

from textual.app import SuspendNotSupported

from loopdeck.core.errors import Refused
from loopdeck.core.loop.records import Issue
from loopdeck.core.loop.vocabulary import IssueVerdict
from loopdeck.tui.app import Dashboard
from loopdeck.tui.editor import editor_command
from loopdeck.tui.keymap import key_of


def _issue(app: Dashboard) -> Issue:
    issue = app.stage.panel.subject
    if not isinstance(issue, Issue):
        raise Refused(f"Select an issue first, in the issues ({key_of('show_issues')}).")
    return issue


def _judge(app: Dashboard, verdict: IssueVerdict) -> None:
    issue = _issue(app)
    app.changes.quietly(
        lambda supervisor: supervisor.judge_issue(issue.number, verdict, seen=issue)
    )


def confirm(app: Dashboard) -> None:
    _judge(app, IssueVerdict.CONFIRMED)


def dismiss(app: Dashboard) -> None:
    _judge(app, IssueVerdict.FALSE_POSITIVE)


def defer(app: Dashboard) -> None:
    _judge(app, IssueVerdict.DEFERRED)


def question(app: Dashboard) -> None:
    _judge(app, IssueVerdict.NEEDS_CONTEXT)


def toggle_fixed(app: Dashboard) -> None:
    issue = _issue(app)
    app.changes.quietly(lambda s: s.mark_issue(issue.number, fixed=not issue.fixed, seen=issue))


def edit(app: Dashboard) -> None:
    project = app.view.project
    command = editor_command(app.stage.panel.subject, project.root, os.environ)
    try:
        with app.suspend():
            subprocess.run(command, cwd=project.root, check=False)
    except SuspendNotSupported:
        raise Refused(f"There is no terminal here to run {shlex.join(command)} in.") from None
