"""The scripts, targets and recipes that a command hands its work to."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from posixpath import join, normpath

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.guards.files import Files
from loopdeck.core.verify.guards.links import ERREXIT, selecting
from loopdeck.core.verify.stacks import deno, just, make, node
from loopdeck.core.verify.stacks.folder import table
from loopdeck.core.verify.stacks.recipes import Recipe

_SHELLS = ("sh", "bash", "dash", "zsh")
_SHEBANG = re.compile(rf"#![^\n]*\b(?:{'|'.join(_SHELLS)})\b")
_JUST_VARIABLE = re.compile(r"\{\{ *([\w-]+) *\}\}")
_NOT_A_FILE = re.compile(r"[\w:-]+")
_MOST_EXPANSIONS = 200
_LONGEST_LINE = 20_000


@dataclass(frozen=True)
class Body:
    scripts: list[str]  # each runs in a shell of its own, and each must succeed
    shown: list[str] | None = None  # the same as people wrote it, if that differs
    conditions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Task:
    label: str
    folder: str
    read: Callable[[], Body]  # raises `BadInput` if its file is malformed


@dataclass(frozen=True)
class Handover:
    tasks: list[Task]
    arguments: list[str]  # those that name no task


def handover(files: Files, argv: list[str], folder: str) -> Handover | None:
    """None if `argv` does its own work."""
    program, *words = argv
    if program in node.MANAGERS or argv[:2] == ["node", "--run"]:
        return _package_script(files, program, words, folder)
    if program in ("run-s", "run-p", "npm-run-all"):
        patterns = [word for word in words if not word.startswith("-")]
        scripts = _scripts(files, folder)
        names = [name for one in patterns for name in scripts if fnmatchcase(name, one)]
        return Handover([_npm_task(files, folder, name) for name in names], [])
    if argv[:2] == ["deno", "task"] and words[1:]:
        read = partial(_deno_task, files, folder, words[1])
        return Handover([_task(f"the deno task {words[1]}", folder, read)], words[2:])
    if program in ("make", "just"):
        return _recipes(files, program, words, folder)
    return _shell_script(files, argv, folder)


def placed(name: str, folder: str) -> str:
    return name if folder == "." else f"{name} in {folder}"


def _task(label: str, folder: str, read: Callable[[], Body]) -> Task:
    return Task(placed(label, folder), folder, read)


def _take_folder(words: list[str], options: Iterable[str], folder: str) -> tuple[list[str], str]:
    for index, word in enumerate(words):
        option, equals, value = word.partition("=")
        if option in options and (equals or words[index + 1 :]):
            rest = words[:index] + words[index + (1 if equals else 2) :]
            return rest, normpath(join(folder, value if equals else words[index + 1]))
    return words, folder


def _scripts(files: Files, folder: str) -> dict[str, str]:
    scripts = table(files.at(folder).json("package.json"), "scripts")
    return {name: script for name, script in scripts.items() if isinstance(script, str)}


def _package_script(files: Files, manager: str, words: list[str], folder: str) -> Handover | None:
    words, folder = _take_folder(words, ("--prefix", "--dir", "--cwd", "-C"), folder)
    words = [word for word in words if word not in ("-s", "--silent", "--if-present")]
    match words:
        case ["run" | "run-script" | "--run", name, *rest] if not name.startswith("-"):
            pass
        case ["test" | "t", *rest] if manager != "bun":
            name = "test"
        case [name, *rest] if manager in ("yarn", "pnpm") and name in _scripts(files, folder):
            pass
        case _:
            return None
    return Handover([_npm_task(files, folder, name)], rest)


def _npm_task(files: Files, folder: str, name: str) -> Task:
    def read() -> Body:
        scripts = _scripts(files, folder)
        if name not in scripts:
            return Body([])
        before, after = (
            [hook] if hook in scripts else [] for hook in (f"pre{name}", f"post{name}")
        )
        calls = [[f"npm run {hook}" for hook in hooks] for hooks in (before, after)]
        return Body([*calls[0], scripts[name], *calls[1]], [*before, scripts[name], *after])

    return _task(f"the npm script {name}", folder, read)


def _deno_task(files: Files, folder: str, name: str) -> Body:
    here = files.at(folder)
    tasks = table(here.jsonc(here.first(*deno.MARKERS) or deno.MARKERS[0]), "tasks")
    command = table(tasks, name).get("command", tasks.get(name))
    return Body([command] if isinstance(command, str) else [])


def _recipes(files: Files, program: str, words: list[str], folder: str) -> Handover | None:
    words, folder = _take_folder(words, ("-C", "--directory"), folder)
    if {"-f", "--file", "--justfile"} & set(words):
        return None
    names = [word for word in words if _NOT_A_FILE.fullmatch(word) and word[0] not in "-0123456789"]
    if program == "just":
        names = names[:1]  # the rest are its arguments
    label, read = (
        ("make target", _make_target) if program == "make" else ("just recipe", _just_recipe)
    )
    tasks = [
        _task(f"the {label} {name}", folder, partial(read, files, folder, name)) for name in names
    ]
    named = set(names)
    rest = [word for word in words if word not in named and not word.isdigit()]
    return Handover(tasks, rest) if tasks else None


def _make_target(files: Files, folder: str, name: str) -> Body:
    rules, variables = files.at(folder).parsed(make.MARKERS, make.read_makefile)
    recipe = rules.get(name, Recipe())
    variables = variables | recipe.variables
    expand = partial(_expand, make.VARIABLE, variables, str.lower)  # $(CARGO) is cargo, by custom
    # A file is a product, and its rule changes as the project grows.
    needs = [need for need in expand(" ".join(recipe.needs)).split() if _NOT_A_FILE.fullmatch(need)]
    lines = [expand(line.replace("$$", "\0")).replace("\0", "$") for line in recipe.lines]
    conditions = selecting(variables) + [".IGNORE"] * (".IGNORE" in rules)
    if re.search(
        r"(?:^|\s)(?:-(?=[a-z]*[in])[a-z]++|--ignore-errors)\b", variables.get("MAKEFLAGS", "")
    ):
        conditions.append("MAKEFLAGS")
    if ".ONESHELL" in rules:
        lines = ["\n".join(["set -e", *(line.strip().lstrip("@") for line in lines)])]
    elif "pipefail" in variables.get("SHELL", "") + variables.get(".SHELLFLAGS", ""):
        lines = [re.sub(r"^[\s@+]*+(?!-)", "set -o pipefail && ", line) for line in lines]
    return _body("make", [need for need in needs if need in rules], lines, conditions)


def _just_recipe(files: Files, folder: str, name: str) -> Body:
    recipes, variables = files.at(folder).parsed(just.MARKERS, just.read_justfile)
    recipe = recipes.get(name, Recipe())
    variables = variables | recipe.variables
    lines = [_expand(_JUST_VARIABLE, variables, str, line).strip() for line in recipe.lines]
    lines = list(filter(None, lines))
    if lines and lines[0].startswith("#!"):
        if not _SHEBANG.match(lines[0]):
            raise BadInput(f"The recipe {name} is not in a shell's language.")
        lines = ["\n".join(lines)]
    needs = [need for need in (need.strip("()") for need in recipe.needs) if need in recipes]
    return _body("just", needs, lines, selecting(variables))


def _body(program: str, needs: list[str], lines: list[str], conditions: list[str]) -> Body:
    lines = [line.lstrip("@+ \t") for line in lines]
    heeded = [line for line in lines if not line.startswith("-")]
    return Body([f"{program} {need}" for need in needs] + heeded, needs + lines, conditions)


def _expand(
    pattern: re.Pattern[str], variables: Mapping[str, str], unset: Callable[[str], str], line: str
) -> str:
    """Bounded, since variables may refer to each other without end."""

    def value(name: str) -> str:
        # One that is left for the command line to set, as `make test ARGS=…` does, is empty.
        optional = re.search("ARGS?$|OPTS$|FLAGS$|OPTIONS$", name)
        return variables.get(name, "" if optional else unset(name))

    for _ in range(_MOST_EXPANSIONS):
        if len(line) > _LONGEST_LINE or not (found := pattern.search(line)):
            break
        line = line[: found.start()] + value(found[1]) + line[found.end() :]
    return line


def _shell_script(files: Files, argv: list[str], folder: str) -> Handover | None:
    by_shell = argv[0] in (*_SHELLS, "source", ".")
    words = argv[1:] if by_shell else argv
    at = next((index for index, word in enumerate(words) if not word.startswith("-")), None)
    if at is None or not (by_shell or "/" in words[at]):
        return None
    path = normpath(join(folder, words[at]))
    text = files.script(path)
    only_parsed = by_shell and argv[1:2] == ["-n"]
    if (
        text is None
        or only_parsed
        or not (by_shell or path.endswith(".sh") or _SHEBANG.match(text))
    ):
        return None
    strict = any(ERREXIT.fullmatch(option) for option in words[:at])
    body = Body([f"set -e\n{text}" if strict else text])
    return Handover([Task(f"the script {path}", folder, lambda: body)], words[at + 1 :])
