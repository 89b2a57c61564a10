"""Runs git in one checkout, with no hooks. Every path starts at the checkout's top."""

import os
import subprocess
import time
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from loopdeck.core.errors import Refused, explain
from loopdeck.core.tree.git import first_line, git_environment

NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
_LOCK_PATIENCE = 3  # seconds; an editor's own `git status` holds the index for a moment
_OPERATIONS = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_FIELDS_BEFORE_PATH = {"1": 7, "u": 9}


class Change(NamedTuple):
    """Each side is `MODE HASH`, where no file is all zeros."""

    old: str
    new: str

    @property
    def is_new(self) -> bool:
        return self.old.startswith("000000")


@dataclass
class State:
    branch: str = ""  # empty when detached
    commit: str = ""  # empty before the first one
    edited: list[str] = field(default_factory=list)  # tracked, staged or not
    untracked: list[str] = field(default_factory=list)  # a nested repository ends in a slash
    ignored: list[str] = field(default_factory=list)  # so does a folder ignored as a whole


def listed(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


def entries(output: str) -> list[str]:
    return [entry for entry in output.split("\0") if entry]


class Checkout:
    def __init__(self, top: Path, variables: Mapping[str, str] | None = None) -> None:
        self.top = top
        self.variables = dict(variables or {})

    @property
    def environment(self) -> dict[str, str]:
        return git_environment() | {"GIT_TERMINAL_PROMPT": "0"} | self.variables

    def attempt(self, *arguments: str, feed: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        deadline = time.monotonic() + _LOCK_PATIENCE
        while True:
            try:
                done = subprocess.run(
                    ["git", *NO_HOOKS, "-c", "core.fsmonitor=", "--no-optional-locks", *arguments],
                    cwd=self.top,
                    env=self.environment,
                    input=feed,
                    capture_output=True,
                    start_new_session=True,  # Ctrl+C must not cut a write short
                )
            except OSError as error:
                raise Refused(f"Cannot run git: {explain(error)}") from error
            is_busy = done.returncode and b"index.lock" in done.stderr
            if not is_busy or time.monotonic() >= deadline:
                return done
            time.sleep(0.05)

    def git(self, *arguments: str, feed: bytes = b"") -> str:
        done = self.attempt(*arguments, feed=feed)
        if done.returncode:
            raise Refused(first_line(done.stderr) or f"git {arguments[0]} failed.")
        return os.fsdecode(done.stdout).removesuffix("\n")

    @cached_property
    def directory(self) -> Path:
        """Where HEAD and the index are."""
        return Path(self.git("rev-parse", "--absolute-git-dir"))

    @cached_property
    def identity(self) -> dict[str, str]:
        """The variables that a commit needs, for the roles in which git knows nobody."""
        return {
            f"GIT_{role}_{part}": value
            for role in ("AUTHOR", "COMMITTER")
            if self.attempt("var", f"GIT_{role}_IDENT").returncode
            for part, value in (("NAME", "loopdeck"), ("EMAIL", "loopdeck@localhost"))
        }

    def head(self) -> str:
        return self.git("rev-parse", "HEAD")

    def state(self) -> State:
        output = self.git(
            *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
            *("--untracked-files=all", "--ignored=matching", "--ignore-submodules=dirty"),
        )
        state = State()
        for entry in entries(output):
            kind, _, rest = entry.partition(" ")
            if kind in _FIELDS_BEFORE_PATH:
                state.edited.append(rest.split(" ", _FIELDS_BEFORE_PATH[kind])[-1])
            elif kind != "#":
                (state.untracked if kind == "?" else state.ignored).append(rest)
            elif rest.startswith("branch.oid "):
                state.commit = rest.partition(" ")[2].replace("(initial)", "")
            elif rest.startswith("branch.head "):
                state.branch = rest.partition(" ")[2].replace("(detached)", "")
        return state

    def refuse_if_midway(self) -> None:
        for sign, name in _OPERATIONS.items():
            if (self.directory / sign).exists():
                raise Refused(
                    f"A {name} is under way. Finish it or run `git {name} --abort`, then run again."
                )

    def changes(self, old: str, new: str) -> dict[str, Change]:
        options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
        parts = entries(self.git("diff-tree", *options, old, new, "--"))
        facts = (part[1:].split(" ") for part in parts[::2])
        return {
            path: Change(f"{fact[0]} {fact[2]}", f"{fact[1]} {fact[3]}")
            for fact, path in zip(facts, parts[1::2], strict=True)
        }

    def unstage(self, paths: Collection[str]) -> None:
        """Make the index agree with HEAD about these paths. No file is touched."""
        if paths:  # an empty list would mean all of them
            source = ("--pathspec-from-file=-", "--pathspec-file-nul")
            self.git("--literal-pathspecs", "reset", "-q", *source, feed=listed(paths))

    def refresh(self) -> None:
        """Git's plumbing takes a file with a new timestamp for a changed one."""
        self.attempt("update-index", "-q", "--refresh")

    def snapshot(self, tree: str, parent: str, message: str) -> str:
        """A commit that is on no branch."""
        author = Checkout(self.top, self.variables | self.identity)
        feed = message.encode(errors="replace").replace(b"\0", b"")
        return author.git("commit-tree", "--no-gpg-sign", "-p", parent, tree, feed=feed)

    def find_commit(self, since: str, until: str, words: str) -> str | None:
        """The latest commit whose message holds these words."""
        search = ("--fixed-strings", f"--grep={words}")
        return self.git("rev-list", "-1", *search, f"{since}..{until}", "--") or None
