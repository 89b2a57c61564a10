"""Asking pytest for JUnit XML, unless the project has a use of its own for the option."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from loopdeck.core.verify.readers import pytest_plugin
from loopdeck.core.verify.readers.command import links, named_paths
from loopdeck.core.verify.readers.launch import Launch
from loopdeck.core.verify.tokens import tokenize

# Only launchers that keep pytest on this file system, which `docker run` does not.
_DIRECT = re.compile(
    r"(?:timeout \S+ )?(?:(?:uv|poetry|pdm|pipenv) run (?:--(?:locked|frozen|no-sync) )*)?"
    r"(?:\S*/)?(?:(?:python[\d.]*|coverage run) -m )?(?P<name>pytest|py\.test)(?: |$)"
)
_SPOKEN_FOR = re.compile(r"junit-?xml|PYTEST_ADDOPTS\s*\?=|\$\{PYTEST_ADDOPTS:?[-=]")
# The project gives PYTHONPATH a value only if it has none, so it must not get one from us.
_DEFAULT_PATH = re.compile(r"PYTHONPATH\s*\?=|\$\{PYTHONPATH:?[-=]|(?:ifndef|-z) \W{0,3}PYTHONPATH")
_DISTRIBUTION = {
    "METADATA": "Metadata-Version: 2.1\nName: loopdeck-gate\nVersion: 0\n",
    "entry_points.txt": "[pytest11]\nloopdeck_gate = loopdeck_gate\n",
}
_SETTINGS = re.compile(
    r"\.?pytest\.(?:ini|toml)|pyproject\.toml|tox\.ini|setup\.cfg|conftest\.py|package\.json"
    r"|(?:GNU)?[Mm]akefile|\.?[Jj]ustfile"
)
_DEPTH = 2
_FURTHEST = 4096  # characters into its link, which is read again for each such word
_MOST_READ = 256 * 1024


def is_pytest(argv: list[str]) -> bool:
    return bool(_DIRECT.match(" ".join(argv)))


def instrument(launch: Launch) -> Launch:
    settings = _settings_text(launch)
    # pytest expands variables in the report's path. Our option would displace a `--junitxml` in
    # the settings, and fail with `-p no:junitxml`.
    if "$" in str(launch.scratch) or _SPOKEN_FOR.search(settings):
        return launch
    # Options on the command line give each link a report, and reach no pytest that a test starts.
    if ends := list(_ends_of_pytest(launch.command)):
        command = launch.command
        for end in reversed(ends):
            options = _options(launch.scratch / f"pytest-{end}.xml")
            command = f"{command[:end]} {options}{command[end:]}"
        return replace(launch, command=command)
    theirs = launch.environment.get("PYTEST_ADDOPTS", "")
    ours = _options(launch.scratch / "pytest.xml")
    launch = launch.with_variables(PYTEST_ADDOPTS=f"{ours} {theirs}".rstrip())
    if "pytest" in settings and not _DEFAULT_PATH.search(settings):
        with suppress(OSError):
            return _with_plugin(launch, ours)
    return launch


def _with_plugin(launch: Launch, options: str) -> Launch:
    """As an entry point, since `-p` would fail the gate wherever a script replaces PYTHONPATH."""
    folder = launch.scratch / "plugin"
    (folder / "loopdeck_gate-0.dist-info").mkdir(parents=True, exist_ok=True)
    shutil.copyfile(pytest_plugin.__file__, folder / "loopdeck_gate.py")
    for name, text in _DISTRIBUTION.items():
        (folder / "loopdeck_gate-0.dist-info" / name).write_text(text)
    path = os.pathsep.join(filter(None, [launch.environment.get("PYTHONPATH"), str(folder)]))
    return launch.with_variables(PYTHONPATH=path, **{pytest_plugin.OPTIONS: options})


def _options(report: Path) -> str:
    # xunit1 names each test's file. In the default family `record_property` warns, which fails
    # a project that makes warnings errors.
    return shlex.join([f"--junitxml={report}", "--override-ini=junit_family=xunit1"])


def _ends_of_pytest(command: str) -> Iterator[int]:
    """Where the word `pytest` ends, in each link that runs it."""
    start = 0
    for token in tokenize(command):
        if token.is_control("&&", "("):
            start = token.end
        elif token.text.endswith(("pytest", "py.test")) and token.end - start < _FURTHEST:
            for argv in links(command[start : token.end])[-1:]:
                found = _DIRECT.match(words := " ".join(argv))
                if found and found.end("name") == len(words) and argv[-1] == token.text:
                    yield token.end


def _settings_text(launch: Launch) -> str:
    """The command, and all else that may say how pytest is run."""
    texts = [launch.command, launch.environment.get("PYTEST_ADDOPTS", "")]
    named = named_paths(launch.command, launch.root)
    folders = {launch.root, *launch.root.parents, *named, *(path.parent for path in named)}
    files = {*named, *_settings(launch.root, _DEPTH)}
    files.update(file for folder in folders for file in _settings(folder, 0))
    for file in filter(os.path.isfile, files):
        with suppress(OSError), file.open(errors="replace") as stream:
            texts.append(stream.read(_MOST_READ))
    return "\n".join(texts)


def _settings(folder: Path, depth: int) -> Iterator[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if _SETTINGS.fullmatch(entry.name):
                yield Path(entry)
            elif depth and entry.name[0] != "." and entry.name != "node_modules" and entry.is_dir():
                yield from _settings(Path(entry), depth - 1)
