"""Installing and uninstalling. Every file is worked out before any is written."""

import json
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from loopdeck.agents.install import programs
from loopdeck.agents.install.clis import CLIS, Cli
from loopdeck.agents.install.hooks import add_hooks, read_settings, remove_hooks
from loopdeck.agents.install.json_file import JsonFile
from loopdeck.agents.install.server import SettingsFile, add_server, has_own_server, remove_server
from loopdeck.agents.install.toml_file import TomlFile
from loopdeck.core.errors import BadInput
from loopdeck.core.project import Project
from loopdeck.core.store import files

_BARE_STORE = {".gitignore", "version", "lock", "onlookers"}


class Outcome(NamedTuple):
    changes: dict[str, str]  # created, changed or removed, by file
    notes: list[str]


def install(project: Project, agent: str) -> Outcome:
    cli = CLIS[agent]
    with _all_or_nothing():
        settings = _Settings(project, cli)
        add_hooks(settings.hooks, cli)
        add_server(settings.server, cli)
    with files.store_lock(project):  # this makes the store, without which the hook does nothing
        settings.keep_blanks()
        changes = settings.write()
    notes = [cli.note] if cli.note and changes else []
    if not shutil.which(hook := programs.program(programs.HOOK)):
        notes.append(f"{hook} does not exist. Put {programs.HOOK} on your PATH and install again.")
    elif hook != programs.HOOK and changes:
        notes.append(
            f"loopdeck is not on your usual PATH, so these files name {Path(hook).parent}. "
            "Install again if that moves."
        )
    return Outcome(changes, notes + settings.notes())


def uninstall(project: Project, agent: str) -> Outcome:
    cli = CLIS[agent]
    with _all_or_nothing():
        settings = _Settings(project, cli)
        calls_remain = remove_hooks(settings.hooks, cli)
        remove_server(settings.server)
    changes = {}
    if settings.changed():
        with files.store_lock(project):
            changes = settings.write()
            settings.tidy()
        _remove_unused_store(project)
    notes = [f"Hooks of your own in {cli.hooks_file} still call {programs.HOOK}."] * calls_remain
    return Outcome(changes, notes + settings.notes())


@contextmanager
def _all_or_nothing() -> Iterator[None]:
    try:
        yield
    except BadInput as error:
        raise BadInput(f"{error}\nNothing was changed. Correct the file and try again.") from None


def _remove_unused_store(project: Project) -> None:
    from loopdeck.agents.install import installed

    if {path.name for path in project.store.iterdir()} <= _BARE_STORE and not installed(project):
        shutil.rmtree(project.store, ignore_errors=True)


class _Settings:
    """One CLI's files.

    Uninstalling removes what it leaves empty. So whatever was empty before the install, be it a
    folder, a file or a list, is noted in the store, to be left as it was.
    """

    def __init__(self, project: Project, cli: Cli) -> None:
        self._project = project
        self._folder = (project.root / cli.hooks_file).parent
        self._record = project.store / f"before-{cli.name}.json"
        self._blanks: dict[str, dict[str, str]] = {}
        with suppress(OSError):
            self._blanks = json.loads(files.read_sealed(self._record) or b"{}")
        self._before = {n: read_settings(project, n) for n in (cli.hooks_file, cli.server_file)}
        self.hooks = self._json(cli.hooks_file, cli)
        self.server: SettingsFile = self.hooks
        if (name := cli.server_file).endswith(".toml"):
            self.server = TomlFile(name, self._before[name], self._blanks.setdefault(name, {}))
        elif name != cli.hooks_file:
            self.server = self._json(name, cli)

    def _json(self, name: str, cli: Cli) -> JsonFile:
        blanks = self._blanks.setdefault(name, {})
        return JsonFile(name, self._before[name], blanks, cli.allows_comments)

    def notes(self) -> list[str]:
        own = f"Your own MCP server named {programs.SERVER} in {self.server.name} is left as it is."
        return [own] if has_own_server(self.server) else []

    def changed(self) -> dict[str, str | None]:
        texts = {file.name: file.text for file in (self.hooks, self.server)}
        return {name: text for name, text in texts.items() if text != self._before[name]}

    def keep_blanks(self) -> None:
        if self._folder.is_dir() and not any(self._folder.iterdir()):
            self._blanks[self._folder.name] = {"": ""}
        if any(self._blanks.values()):
            files.seal(self._record, json.dumps(self._blanks).encode())

    def tidy(self) -> None:
        self._record.unlink(missing_ok=True)
        if self._folder.name not in self._blanks:
            with suppress(OSError):  # it holds something else
                self._folder.rmdir()

    def write(self) -> dict[str, str]:
        changes = {}
        with ExitStack() as undo:
            for name, text in self.changed().items():
                self._put(name, text)
                undo.callback(self._put, name, before := self._before[name])
                verb = "created" if before is None else "changed"
                changes[name] = "removed" if text is None else verb
            undo.pop_all()
        return changes

    def _put(self, name: str, text: str | None) -> None:
        path = (self._project.root / name).resolve()  # a link stays a link
        if text is None:
            path.unlink()
        else:
            path.parent.mkdir(exist_ok=True)
            files.replace(path, text.encode())
