"""`loopdeck doctor`."""

import click

from loopdeck.cli.common import Command, json_option, project, say_json, styled

_MARKS = {
    "ok": ("✓", "green"),
    "note": ("–", None),
    "warning": ("!", "yellow"),
    "fault": ("✗", "red"),
}


@click.command(cls=Command)
@json_option
def doctor(as_json: bool) -> int:
    """Say what was detected and why, without running any gate."""
    from loopdeck.agents.checkup import check_agents
    from loopdeck.core.checkup import check_up

    findings = [*check_up(here := project()), *check_agents(here)]
    if as_json:
        say_json([finding._asdict() for finding in findings])
    else:
        for level, subject, text, why in findings:
            click.echo(f"{styled(*_MARKS[level])} {subject:<11}{styled(text)}")
            if why:
                click.echo(f"{'':13}{styled(why, 'bright_black')}")
    return int(any(finding.level == "fault" for finding in findings))
