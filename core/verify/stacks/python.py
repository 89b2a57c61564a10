"""Python: pytest, and the checkers that the project configures."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from loopdeck.core.verify.gates import Check, Gate
from loopdeck.core.verify.stacks import deno, dotnet, go, jvm, make, node, rust
from loopdeck.core.verify.stacks.folder import Document, Folder, table

PYTEST_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini")
RUFF_FILES = (".ruff.toml", "ruff.toml")
MYPY_FILES = ("mypy.ini", ".mypy.ini")
_TEST_FILES = ("test_*.py", "*_test.py", "conftest.py")
_TEST_FOLDERS = ("tests", "test")
_VENVS = (".venv", "venv")
_LOCKFILES = {"uv.lock": "uv", "poetry.lock": "poetry"}
_OTHER_LANGUAGES = (
    *(marker for stack in (rust, go, deno, node, jvm, dotnet, make) for marker in stack.MARKERS),
    *("CMakeLists.txt", "meson.build", "Gemfile", "composer.json", "mix.exs"),
)

MARKERS = (*PYTEST_FILES, "pyproject.toml", "setup.cfg", "tox.ini", "setup.py")
INPUTS = (
    *MARKERS,
    *RUFF_FILES,
    *MYPY_FILES,
    *_TEST_FILES,
    *_TEST_FOLDERS,
    *_VENVS,
    *_LOCKFILES,
    *_OTHER_LANGUAGES,
    "pyrightconfig.json",
    "src",
)


def find_venv(root: Folder) -> Path | None:
    """The project's virtual environment, or that of the workspace around it."""
    for folder in root.lineage:
        for name in folder.matching(*_VENVS):
            if folder.below(name).first("bin"):
                return folder.path / name
        if folder.first(*_LOCKFILES):
            break
    return None


def detect(root: Folder, search_path: str) -> Iterator[Check]:
    if not (marker := root.first(*MARKERS)):
        return
    pyproject = root.toml("pyproject.toml")
    setup = root.ini("setup.cfg") if root.first("setup.cfg") else {}
    # Other languages keep a spell checker's or a release tool's settings in these same files.
    if root.first(*_OTHER_LANGUAGES) and not _is_python(root, pyproject, setup):
        return
    tools = table(pyproject, "tool")
    run = _launcher(root, search_path)
    for gate, found in (
        (Gate.TYPE_CHECK, _mypy(root, tools, setup)),
        (Gate.TYPE_CHECK, _pyright(root, tools)),
        (Gate.LINT, _ruff(root, tools)),
    ):
        if found:
            command, source = found
            yield Check(gate, run + command, f"{source} configures {command.split()[0]}")
    yield Check(Gate.TESTS, f"{run}pytest -q", f"found {marker}")


def _is_python(root: Folder, pyproject: Document, setup: Document) -> bool:
    return bool(
        root.first(*PYTEST_FILES, "setup.py")
        or pyproject.keys() & {"project", "build-system"}
        or table(pyproject, "tool").keys() & {"pytest", "poetry"}
        or setup.keys() & {"tool:pytest", "metadata", "options"}
        or (root.first("tox.ini") and "pytest" in root.text("tox.ini"))
        or any(
            folder.first(*_TEST_FILES)
            for folder in (root, *map(root.below, root.matching(*_TEST_FOLDERS)))
        )
    )


def _launcher(root: Folder, search_path: str) -> str:
    """A lock file wins over a virtual environment, which the first `uv run` would create."""
    if not (lockfile := root.first(*_LOCKFILES)):
        return ""
    manager = _LOCKFILES[lockfile]
    if find_venv(root) and not shutil.which(manager, path=search_path):
        return ""
    return f"{manager} run "


def _mypy(root: Folder, tools: Document, setup: Document) -> tuple[str, str] | None:
    if source := root.first(*MYPY_FILES):
        options = table(root.ini(source), "mypy")
    elif "mypy" in tools:
        source, options = "pyproject.toml", table(tools, "mypy")
    elif "mypy" in setup:
        source, options = "setup.cfg", table(setup, "mypy")
    else:
        return None
    # A path on the command line would replace the configured ones; with neither, mypy refuses.
    if any(options.get(key) for key in ("files", "packages", "modules")):
        return "mypy", source
    # From the top, it would also meet the copy of a package in build/, and stop at the duplicate.
    src = root.below("src")
    in_src = src.first("*.py") or any(src.below(name).first("*.py") for name in src.matching("*"))
    return "mypy src" if in_src else "mypy .", source


def _pyright(root: Folder, tools: Document) -> tuple[str, str] | None:
    if source := root.first("pyrightconfig.json"):
        return "pyright", source
    return ("pyright", "pyproject.toml") if "pyright" in tools else None


def _ruff(root: Folder, tools: Document) -> tuple[str, str] | None:
    if source := root.first(*RUFF_FILES):
        options = root.toml(source)
    elif "ruff" in tools:
        source, options = "pyproject.toml", table(tools, "ruff")
    else:
        return None
    # A gate that rewrote files would make its own proof stale.
    return "ruff check --no-fix ." if options.get("fix") else "ruff check .", source
