"""Asking tools for machine output.

Each instrument sees every command. It may not change the status, write into the project, displace
the user's own reporter or make the log unfit to read.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.readers import go_test, jest, pytest_launch, vitest
from loopdeck.core.verify.readers.launch import Launch

INSTRUMENTS: list[Callable[[Launch], Launch]] = [
    go_test.instrument,
    jest.instrument,
    pytest_launch.instrument,
    vitest.instrument,
]


def instrument(
    command: str, environment: Mapping[str, str], root: Path, scratch: Path
) -> tuple[str, dict[str, str]]:
    """The command and environment to really run, so that tools leave reports in `scratch`."""
    launch = Launch(command, environment, root, scratch)
    for hook in INSTRUMENTS:
        with suppress(BadInput):  # a command or a project's file that cannot be parsed
            launch = hook(launch)
    return launch.command, dict(launch.environment)
