"""Errors that a person can act on. Each message names the cause and, if any, the way out."""


class LoopError(Exception):
    """Base of every error that loopdeck raises on purpose."""

    exit_status = 1


class Refused(LoopError):
    """The request makes sense, but the loop's state does not allow it."""


class BadInput(LoopError):
    """An argument, a setting or a file is wrong."""

    exit_status = 2


class Unreadable(BadInput):
    """The state file cannot be understood."""


def explain(error: LoopError | OSError) -> str:
    """One line for an error, without Python's `[Errno 28]` decoration."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
