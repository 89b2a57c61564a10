"""Adding arguments for a JavaScript tool that a command plainly runs, itself or as a script."""

import re
import shlex
from dataclasses import replace
from itertools import dropwhile
from pathlib import PurePath

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.readers.launch import Launch
from loopdeck.core.verify.stacks.folder import Folder, table
from loopdeck.core.verify.stacks.node import MANAGERS
from loopdeck.core.verify.tokens import Kind, simple_commands, tokenize

_LAUNCHER = re.compile(r"npx|bunx|pnpm|yarn|exec|cross-env|node|--experimental-[\w-]+|\w+=.*")


def arguments_of(tool: str, launch: Launch) -> list[str] | None:
    """The tool's arguments, if it is certain that more at the command's end would reach it."""
    try:
        argv = _expanded(launch)
    except BadInput:
        return None
    program, *arguments = list(dropwhile(_LAUNCHER.fullmatch, argv)) or [""]
    return arguments if PurePath(program).stem == tool and "--" not in arguments else None


def with_arguments(launch: Launch, *arguments: str) -> Launch:
    argv = simple_commands(launch.command)[-1]
    separator = ["--"] if argv[0] == "npm" and "--" not in argv else []
    return replace(launch, command=f"{launch.command} {shlex.join([*separator, *arguments])}")


def settings_text(launch: Launch, *patterns: str) -> str:
    """The text of the configuration files that match. They are programs, and cannot be parsed."""
    root = Folder(launch.root)
    return "\n".join(
        (root.path / name).read_text("utf-8", errors="replace")
        for name in root.matching(*patterns)
        if (root.path / name).is_file()
    )


def _expanded(launch: Launch) -> list[str]:
    argv = _last_link(launch.command)
    if not argv or argv[0] not in MANAGERS:
        return argv
    manager, *rest = argv
    if rest[:1] == ["run"]:
        rest = rest[1:]
    elif manager == "bun":  # `bun test` is bun's own runner
        return []
    scripts = table(Folder(launch.root).json("package.json"), "scripts")
    if not rest or not isinstance(script := scripts.get(rest[0]), str):
        return argv
    extra = rest[1:]
    if manager == "npm" and extra[:1] == ["--"]:
        extra = extra[1:]
    elif any(word.startswith("-") for word in extra) and manager == "npm":
        return []  # npm's own options, such as `--workspaces`, may choose another script
    return [*tool, *extra] if (tool := _last_link(script)) else []


def _last_link(command: str) -> list[str]:
    """Empty if the command moves elsewhere or ends in something other than an argument."""
    tokens, links = tokenize(command), simple_commands(command)
    ends_in_word = links and tokens[-1].kind is Kind.WORD and not command[tokens[-1].end :].strip()
    return links[-1] if ends_in_word and all(argv[0] != "cd" for argv in links) else []
