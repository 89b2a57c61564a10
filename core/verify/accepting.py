"""Accepting alerts: the tests and the gates as they are now become the ones to keep."""

from dataclasses import replace

from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.project import Project
from loopdeck.core.tree.content import Look
from loopdeck.core.verify.alerts import current_definitions, take_baseline
from loopdeck.core.verify.evidence import Evidence
from loopdeck.core.verify.guards.definitions import UNKNOWN
from loopdeck.core.verify.proof import Alert
from loopdeck.core.verify.tracking import Tracker

_MOST_ACCEPTED = 200


def accept_alerts(
    project: Project, loop: AutonomousLoop, look: Look, alerts: tuple[Alert, ...]
) -> None:
    """The caller holds the store's lock, and `loop` is its draft."""
    evidence = Evidence(project, loop.id)
    approvals, history = evidence.approvals(), evidence.tests()
    if (definitions := current_definitions(project)) is not None:
        for label in approvals.definitions.keys() | definitions.keys():
            values, value = approvals.definitions.setdefault(label, []), definitions.get(label, "")
            if value not in (*values, UNKNOWN):
                values.append(value)
    approvals.accepted = [*approvals.accepted, *(a.message for a in alerts)][-_MOST_ACCEPTED:]

    named = {name for alert in alerts for name in alert.tests}
    lapsed = {id for id, test in history.failing.items() if test.lapse or test.own_name in named}
    Tracker(loop, evidence.issues()).set_aside(lapsed, "It is no longer run, and that was accepted")
    failing = {id: test for id, test in history.failing.items() if id not in lapsed}
    # The next run sets the count anew: tests that were just deleted may not have been missed yet.
    history = replace(history, failing=failing, most=0, last=0)
    evidence.save(baseline=take_baseline(look), tests=history, approvals=approvals)
