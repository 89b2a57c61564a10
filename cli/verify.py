"""`loopdeck verify`."""

import gc
import signal
import threading

import click

from loopdeck.cli.common import Command, json_option, project, say_json, speaker


@click.command(cls=Command)
@json_option
def verify(as_json: bool) -> int:
    """Run the gates. Exits with 0 only if they are green."""
    from loopdeck.cli.progress import Progress
    from loopdeck.core.verify.runner import verify as run_gates

    gc.enable()
    here, cancel = project(), threading.Event()
    progress = Progress(here, err=as_json)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: cancel.set())
    run = run_gates(here, speaker(here), cancel, progress.update)
    progress.finish(run)
    if as_json:
        say_json({"green": run.green, **run.model_dump()})
    return 0 if run.green else 1
