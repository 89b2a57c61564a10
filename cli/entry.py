"""The start of every `loopdeck` process, and the one place where errors reach the terminal."""

import gc
import io
import os
import sys
from typing import NoReturn

from loopdeck.core.errors import LoopError, explain

COMPLETE = "_LOOPDECK_COMPLETE"  # set by a shell that asks for completions, with no arguments


def main() -> NoReturn:
    # Start-up makes much and frees little. Commands that go on for long switch this back on.
    gc.disable()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # the locale may lack a character
    status = run(sys.argv[1:])
    gc.freeze()  # or Python would search every object for cycles on its way out
    sys.exit(status)


def run(arguments: list[str]) -> int:
    try:
        if not arguments and os.environ.get(COMPLETE):
            from loopdeck.cli.completing import complete

            return complete()
        if not arguments:  # the commonest case need not pay for an argument parser
            from loopdeck.cli.dashboard import open_dashboard

            return open_dashboard()
        from loopdeck.cli.main import invoke

        return invoke(arguments)
    except (LoopError, OSError) as error:
        from loopdeck.core.text import printable, shorten

        # A quoted name may hold line breaks of its own. Only the last can begin the way out.
        lines = (printable(shorten(line, 1000)) for line in explain(error).rsplit("\n", 1))
        print("loopdeck: " + "\n".join(lines), file=sys.stderr)
        return getattr(error, "exit_status", 1)
    except MemoryError:
        print("loopdeck: There is not enough memory for this.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
