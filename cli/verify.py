"""`loopdeck verify`."""

import gc
import signal
import sys
import threading
from dataclasses import asdict

import click

from loopdeck.cli.common import Command, json_option, project, say_json, speaker
from loopdeck.core.verify.gates import Gate


@click.command(cls=Command)
@click.option(
    "--gate",
    type=click.Choice([gate.value for gate in Gate]),
    help="Run one gate, which alone proves nothing.",
)
@click.option(
    "--stream/--no-stream",
    default=None,
    help="Print the gates' output as it comes. The default, except in a terminal.",
)
@json_option
def verify(gate: str | None, stream: bool | None, as_json: bool) -> int:
    """Run the gates. Exits with 0 only if they are green."""
    from loopdeck.cli.progress import Progress
    from loopdeck.core.processes.signals import handling
    from loopdeck.core.store.store import Store
    from loopdeck.core.verify.runner import verify as run_gates
    from loopdeck.core.verify.survey import Surveyor

    gc.freeze()
    gc.enable()
    here, cancel = project(), threading.Event()
    progress = Progress(here, sys.stderr if as_json else sys.stdout, stream=stream)
    only, who, keep = Gate(gate) if gate else None, speaker(here), progress.results.__setitem__
    with handling(signal.SIGINT, signal.SIGTERM, signal.SIGHUP, action=lambda _: cancel.set()):
        run = run_gates(here, who, cancel, progress.update, only=only, on_result=keep)
    proof, survey = Surveyor(here).examine(Store(here).read().loop)
    progress.finish(run, proof, survey)
    if as_json:
        say_json(
            {
                "green": run.green and not run.only,
                "proof": proof,
                "alerts": [alert.as_json() for alert in survey.alerts],
                "changed": survey.changed,
                "run": run.model_dump(),
                "failures": [
                    {"gate": run.checks[position].gate, **asdict(finding)}
                    for position, result in progress.results.items()
                    for finding in result.report.findings
                ],
            }
        )
    return 0 if run.green else 1
