"""Asking pytest for JUnit XML, unless the project has a use of its own for the option."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from loopdeck.core.verify.readers.command import links, named_paths
from loopdeck.core.verify.readers.launch import Launch
from loopdeck.core.verify.tokens import tokenize

# Only launchers that keep pytest on this file system, which `docker run` does not.
_DIRECT = re.compile(
    r"(?:timeout \S+ )?(?:(?:uv|poetry|pdm|pipenv) run (?:--(?:locked|frozen|no-sync) )*)?"
    r"(?:\S*/)?(?:(?:python[\d.]*|coverage run) -m )?(?P<name>pytest|py\.test)(?: |$)"
)
_SPOKEN_FOR = re.compile(r"junit-?xml|PYTEST_ADDOPTS\s*\?=|\$\{PYTEST_ADDOPTS:?[-=]")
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
    # pytest expands variables in the report's path.
    if "$" in str(launch.scratch) or _is_spoken_for(launch):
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
    return launch.with_variables(PYTEST_ADDOPTS=f"{ours} {theirs}".rstrip())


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


def _is_spoken_for(launch: Launch) -> bool:
    """Ours would displace a `--junitxml` in the settings, and fail with `-p no:junitxml`."""
    if _SPOKEN_FOR.search(f"{launch.command} {launch.environment.get('PYTEST_ADDOPTS')}"):
        return True
    named = named_paths(launch.command, launch.root)
    folders = {launch.root, *launch.root.parents, *named, *(path.parent for path in named)}
    files = {*named, *_settings(launch.root, _DEPTH)}
    files.update(file for folder in folders for file in _settings(folder, 0))
    for file in filter(os.path.isfile, files):
        with suppress(OSError), file.open(errors="replace") as stream:
            if _SPOKEN_FOR.search(stream.read(_MOST_READ)):
                return True
    return False


def _settings(folder: Path, depth: int) -> Iterator[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if _SETTINGS.fullmatch(entry.name):
                yield Path(entry)
            elif depth and entry.name[0] != "." and entry.name != "node_modules" and entry.is_dir():
                yield from _settings(Path(entry), depth - 1)
