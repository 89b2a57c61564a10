"""JavaScript and TypeScript: the scripts of package.json, through the project's package manager."""

import re
from collections.abc import Iterator

from loopdeck.core.verify.gates import Check, Gate
from loopdeck.core.verify.stacks.folder import Folder, table

MANAGERS = ("npm", "pnpm", "yarn", "bun")
# npm's comes last: a stray `npm install` leaves one in projects that use another manager.
_LOCKFILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}
_SCRIPTS = {
    Gate.BUILD: ("build",),
    Gate.TYPE_CHECK: ("typecheck", "type-check", "check"),
    Gate.LINT: ("lint",),
    Gate.TESTS: ("test",),
}
_PLACEHOLDER = re.compile(r"\s*echo\b(?>[^&|;]*no test specified)[^&|;]*+(&&\s*exit \d+\s*)?")
# Scripts that watch even with CI set. Added arguments reach only a script's last command.
_WATCHERS = {
    r"\bjest\b[^&|;]* --watch(All)?( [^&|;]*)?$": "--watch=false --watchAll=false",
    r"\bng test\b(?![^&|;]*watch)[^&|;]*$": "--watch=false",
    r"\bvitest\b[^&|;]* (watch|dev|--watch|-w)( [^&|;]*)?$": "--run",
}
_MOST_SEARCHED = 1000

MARKERS = ("package.json",)
INPUTS = (*MARKERS, *_LOCKFILES, "tsconfig.json", ".pnp.cjs")


def detect(root: Folder) -> Iterator[Check]:
    if not root.first(*MARKERS):
        return
    scripts = {
        name: script
        for name, script in table(root.json("package.json"), "scripts").items()
        if isinstance(script, str) and script.strip() and not _PLACEHOLDER.fullmatch(script)
    }
    manager = _manager(root)
    for gate, names in _SCRIPTS.items():
        if name := next((name for name in names if name in scripts), None):
            command = _run(manager, name, scripts[name])
            yield Check(gate, command, f"package.json has a {name} script")
        elif gate is Gate.TYPE_CHECK and root.first("tsconfig.json"):
            yield Check(gate, _tsc(root), "found tsconfig.json")


def _manager(root: Folder) -> str:
    for folder in root.lineage:
        declared = str(folder.json("package.json").get("packageManager")).partition("@")[0]
        if declared in MANAGERS:
            return declared
        if lockfile := folder.first(*_LOCKFILES):
            return _LOCKFILES[lockfile]
    return "npm"


def _run(manager: str, name: str, script: str) -> str:
    # `bun test` and `yarn check` are built in, and would ignore the scripts of those names.
    command = f"{manager} test" if name == "test" and manager != "bun" else f"{manager} run {name}"
    if "react-scripts build" in script:
        return f"CI=false {command}"  # or it would fail on warnings
    for pattern, once in _WATCHERS.items():
        if re.search(pattern, script[-_MOST_SEARCHED:]):
            return f"{command} -- {once}" if manager == "npm" else f"{command} {once}"
    return command


def _tsc(root: Folder) -> str:
    config = root.jsonc("tsconfig.json")
    # A configuration that only points at others passes `--noEmit` without a file being read.
    only_points = config.get("references") and config.get("files") == [] and "include" not in config
    command = "tsc --build" if only_points else "tsc --noEmit"
    # Yarn's Plug'n'Play has no node_modules/.bin.
    return f"yarn {command}" if any(up.first(".pnp.cjs") for up in root.lineage) else command
