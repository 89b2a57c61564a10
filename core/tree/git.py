"""Asking git about a work tree, without letting it write or run anything of the project's."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

_ABSENT = "000000"
_MISLEADING = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"),
    *(f"GIT_{kind}_PATHSPECS" for kind in ("LITERAL", "GLOB", "NOGLOB", "ICASE")),
}
# In `ls-files -sv`: a submodule, or a file that `git status` was told not to look at.
_SPECIAL = re.compile(rb"\0(?:[^HM] |. 16)[^\0]*")
_HASH = re.compile(r"[0-9a-fA-F]{4,64}")


class GitFailed(Exception):
    pass


def top_of(root: str) -> str | None:
    """The top of the work tree that holds a folder."""
    top = root
    while not os.path.exists(os.path.join(top, ".git")):
        if top == (top := os.path.dirname(top)):
            return None
    return top


def git_environment() -> dict[str, str]:
    """This process's own, less what would point git at another repository or other paths."""
    return {name: value for name, value in os.environ.items() if name not in _MISLEADING}


def first_line(complaint: bytes) -> str:
    return complaint.decode(errors="replace").strip().partition("\n")[0]


@dataclass
class Status:
    """A blob is `MODE HASH`, or empty for no file. Paths start at the directory asked about."""

    branch: str = ""  # empty when detached
    commit: str = ""  # empty before the first one
    changed: dict[str, str] = field(default_factory=dict)  # with the blob that the commit has
    unwatched: dict[str, str] = field(default_factory=dict)  # assume-unchanged, skip-worktree
    repositories: list[str] = field(default_factory=list)  # submodules and stray clones
    index: bytes = b""

    def tracked(self) -> Iterator[str]:
        entries = os.fsdecode(self.index).split("\0")
        return (entry.partition("\t")[2] for entry in entries if entry and entry[2:4] != "16")


class Git:
    def __init__(self, root: str, top: str) -> None:
        self._root = root
        self._prefix = "" if root == top else os.path.relpath(root, top) + "/"
        self._environment = git_environment()
        self._environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}

    @classmethod
    def around(cls, root: str) -> "Git | None":
        top = top_of(root)
        return cls(root, top) if top else None

    def status(self) -> Status:
        if self._prefix and self._output(self._start("check-ignore", "."), allow=1):
            raise GitFailed("the repository around the project ignores it")
        index = self._start("ls-files", "-svz")
        with index:
            options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames")
            scope = (
                "--untracked-files=all",
                "--ignore-submodules=all",
                *["."] * bool(self._prefix),
            )
            with self._start("status", *options, *scope, settings=self._without_filters()) as work:
                status = Status(index=self._output(index))
                entries = os.fsdecode(self._output(work)).split("\0")
        for entry in entries:
            self._note(entry, status)
        for special in _SPECIAL.findall(b"\0" + status.index):
            facts, _, path = os.fsdecode(special).partition("\t")
            _, mode, blob, _ = facts.split(" ")
            if mode == "160000":
                status.repositories.append(path)
            else:
                status.unwatched[path] = _blob(mode, blob)
        return status

    def _note(self, entry: str, status: Status) -> None:
        kind, _, rest = entry.partition(" ")
        if kind == "#":
            name, _, value = rest.partition(" ")
            if name == "branch.oid" and value != "(initial)":
                status.commit = value
            elif name == "branch.head" and value != "(detached)":
                status.branch = value
        elif kind == "?" and rest.endswith("/"):
            status.repositories.append(rest.removeprefix(self._prefix).rstrip("/"))
        elif kind == "?":
            status.changed.setdefault(rest.removeprefix(self._prefix), "")
        elif kind in ("1", "u"):
            *facts, path = rest.split(" ", 7 if kind == "1" else 9)
            mode, blob = (facts[2], facts[5]) if kind == "1" else (facts[3], facts[7])
            status.changed[path.removeprefix(self._prefix)] = _blob(mode, blob)

    def differences(self, old: str, new: str) -> dict[str, str]:
        """The files that differ between two commits, with the blob that the old one has."""
        if old == new:
            return {}
        if not (old and new):
            empty = self._empty_tree()
            old, new = old or empty, new or empty
        options = (
            "-r",
            "-z",
            "--no-renames",
            "--relative",
            "--ignore-submodules",
            "--end-of-options",
        )
        parts = os.fsdecode(self._output(self._start("diff-tree", *options, old, new))).split("\0")
        pairs = zip((part[1:].split(" ") for part in parts[::2]), parts[1::2], strict=False)
        return {path: _blob(facts[0], facts[2]) for facts, path in pairs}

    def commit_named(self, name: str) -> str:
        """The commit whose hash starts so, or empty. Nothing but a hash ever reaches git."""
        return self._resolve(f"{name}^{{commit}}") if _HASH.fullmatch(name) else ""

    def parent_of(self, commit: str) -> str:
        """The first parent. Empty for a first commit."""
        return self._resolve(f"{commit}^")

    def patch(self, old: str, new: str | None, paths: Sequence[str] = (), *, limit: int) -> bytes:
        """The first `limit` bytes of the diff between two commits, or from one to the work tree."""
        # Unlike `git diff`, these two never refresh the index, and heed few settings.
        command, ends = ("diff-index", []) if new is None else ("diff-tree", ["-r", new])
        options = ("-p", "-M", "--relative", "--no-ext-diff", "--no-textconv", "--no-color")
        settings = {"core.quotepath": "false", "core.safecrlf": "false"}
        process = self._start(
            *("--literal-pathspecs", command, *options, "--ignore-submodules=dirty"),
            *(old or self._empty_tree(), *ends, "--", *paths),
            settings=settings | self._without_filters(),
        )
        with process:
            assert process.stdout is not None
            if len(output := process.stdout.read(limit)) < limit:
                self._output(process)
            else:
                process.kill()
        return output

    def _resolve(self, revision: str) -> str:
        found = self._start("rev-parse", "--quiet", "--verify", revision)
        return self._output(found, allow=1).decode().strip()

    def _empty_tree(self) -> str:
        return self._output(self._start("hash-object", "-t", "tree", "--stdin")).decode().strip()

    def directory(self) -> str:
        """Where HEAD and the index are."""
        return os.fsdecode(self._output(self._start("rev-parse", "--absolute-git-dir"))).strip()

    def _without_filters(self) -> dict[str, str]:
        """`git status` runs clean filters, and the repository's own settings can name any."""
        found = self._start(
            "config", "-z", "--show-scope", "--name-only", "--get-regexp", "^filter"
        )
        parts = os.fsdecode(self._output(found, allow=1)).split("\0")
        pairs = zip(parts[::2], parts[1::2], strict=False)
        drivers = {key.rpartition(".")[0] for scope, key in pairs if scope in ("local", "worktree")}
        return {f"{name}.{key}": "" for name in drivers for key in ("clean", "process", "required")}

    def _start(
        self, *arguments: str, settings: dict[str, str] | None = None
    ) -> subprocess.Popen[bytes]:
        environment = dict(self._environment)
        count = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for key, value in (settings or {}).items():
            environment |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
            environment["GIT_CONFIG_COUNT"] = str(count := count + 1)
        try:
            return subprocess.Popen(
                ["git", "-c", "core.fsmonitor=", *arguments],
                cwd=self._root,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except OSError as error:
            raise GitFailed("git is not installed") from error

    @staticmethod
    def _output(process: subprocess.Popen[bytes], allow: int = 0) -> bytes:
        output, complaint = process.communicate()
        if process.returncode not in (0, allow):
            raise GitFailed(first_line(complaint))
        return output


def _blob(mode: str, digest: str) -> str:
    return "" if mode == _ABSENT else f"{mode} {digest}"
