"""The command that opens a location in the person's editor."""

import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.loop.location import Location
from loopdeck.core.loop.records import Issue
from loopdeck.tui.panel import Subject

_GOTO_EDITORS = ("code", "code-insiders", "codium", "cursor", "windsurf")
_COLON_EDITORS = ("subl", "zed", "hx")


def editor_command(subject: Subject, root: Path, environment: Mapping[str, str]) -> list[str]:
    if subject is None:
        raise Refused("Select an issue or a task first.")
    places = [subject.location] if isinstance(subject, Issue) else subject.touches_files
    for location in map(Location.parse, places):
        if file := location.file_in(root):
            return _command(_editor(environment), file, location.line)
    named = ", ".join(filter(None, places[:3]))
    raise Refused(f"No such file in the project: {named}" if named else "It names no file.")


def _editor(environment: Mapping[str, str]) -> list[str]:
    setting = environment.get("EDITOR") or environment.get("VISUAL") or "vi"
    try:
        words = shlex.split(setting)
    except ValueError as error:
        raise BadInput(f"$EDITOR cannot be read: {error}.") from None
    if not words or not shutil.which(words[0]):
        raise Refused(f"The editor '{setting}' was not found. Set $EDITOR.")
    return words


def _command(editor: list[str], file: Path, line: int | None) -> list[str]:
    name = Path(editor[0]).name
    if line is None:
        return [*editor, str(file)]
    if name in _GOTO_EDITORS:
        return [*editor, "--goto", f"{file}:{line}"]
    if name in _COLON_EDITORS:
        return [*editor, f"{file}:{line}"]
    return [*editor, f"+{line}", str(file)]
