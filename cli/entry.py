"""The start of every `loopdeck` process, and the one place where errors reach the terminal."""

import gc
import os
import sys
from typing import NoReturn

from loopdeck.core.errors import LoopError, explain


def main() -> NoReturn:
    # Start-up makes much and frees little. Commands that go on for long switch this back on.
    gc.disable()
    sys.exit(run(sys.argv[1:]))


def run(arguments: list[str]) -> int:
    try:
        if not arguments:  # the commonest case need not pay for an argument parser
            from loopdeck.cli.dashboard import open_dashboard

            return open_dashboard()
        from loopdeck.cli.main import invoke

        return invoke(arguments)
    except BrokenPipeError:  # `loopdeck log | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (LoopError, OSError) as error:
        from loopdeck.core.text import printable, shorten

        lines = shorten(explain(error), 2000).split("\n")
        print("loopdeck: " + "\n".join(map(printable, lines)), file=sys.stderr)
        return getattr(error, "exit_status", 1)
    except KeyboardInterrupt:
        return 130
