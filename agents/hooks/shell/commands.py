"""What each simple command does, and what the shell remembers between them."""

import os

from loopdeck.agents.hooks.shell.programs import is_checker, is_gate, only_asks, only_reads
from loopdeck.core.live.paths import LONGEST_PATH, inside, protected, protected_within
from loopdeck.core.verify.launchers import launched
from loopdeck.core.verify.tokens import is_assignment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    _Saved = tuple[str, bool, bool]

_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_DEVICES = ("/dev/null", "/dev/stdout", "/dev/stderr", "/dev/tty", "/dev/zero")
_DECLARATIONS = ("export", "local", "readonly", "declare")
# Launchers that, unlike `uv run` or `npx`, install nothing.
_INERT = ("env", "time", "timeout", "gtimeout", "nice", "command", "builtin")
# `yarn jest` runs the program when no script has that name.
_NODE_PROGRAMS = ("jest", "vitest", "mocha", "tsc", "eslint", "prettier", "biome", "playwright")
_DEEPEST = 8  # scripts within scripts: each is read again, so this keeps the whole linear
_DEEPEST_FOLDER = 64  # each write asks the disk about every folder on its path


class Shell:
    """Adds up the effects of commands, without running any."""

    def __init__(
        self, cwd: str, root: str, gates: tuple[str, ...], run_script: "Callable[[Shell, str], int]"
    ) -> None:
        self.root = root
        self.gates = gates
        self._run_script = run_script
        self._depth = 0

        self.folder = cwd
        self.variables: dict[str, list[str]] = {}  # a loop's variable has several values
        self.exits_on_error = self.pipefail = False
        self.piped = ""  # the text that the command before passes down the pipe, where known
        self.has_verified = False  # before the current pipeline
        self.expansions = 0

        self.writes: dict[str, None] = {}
        self.verifiers = 0
        self.writes_after = self.uses_loopdeck = False
        self.reads_only = True
        self.forbidden = ""

    def save(self) -> "_Saved":
        return self.folder, self.exits_on_error, self.pipefail

    def restore(self, saved: "_Saved") -> None:
        self.folder, self.exits_on_error, self.pipefail = saved

    def loop(self, name: str, values: list[str]) -> None:
        self.variables[name] = values

    def forbid(self, why: str) -> None:
        self.forbidden = self.forbidden or why

    def paths(self, word: str) -> list[tuple[str, bool]]:
        """The absolute paths that a word names, each with whether it is exact or only a folder."""
        if len(word) + len(self.folder) > LONGEST_PATH:
            return [(self.folder, False)]
        if any(char in word for char in "$`~*?{"):
            from loopdeck.agents.hooks.shell.expansion import expand

            return expand(word, self)
        return [(os.path.normpath(os.path.join(self.folder, word)), True)]

    def write(self, word: str, *, removes: bool = False, counts: bool = True) -> None:
        """Notes that what `word` names is changed. A change of mode, for one, does not count."""
        if not word or word in _DEVICES or word.startswith("/dev/fd/"):
            return
        self.reads_only = False
        for path, is_exact in self.paths(word):
            self.forbid((protected_within if removes and is_exact else protected)(path, self.root))
            if counts:
                self.writes[path] = None
                self.writes_after |= self.has_verified

    def run(self, words: list[str], stdin: str = "") -> int:
        """Follows one simple command. Gives the number of verifiers that its status speaks for."""
        stdin, self.piped = stdin or self.piped, ""
        start = next((at for at, word in enumerate(words) if not is_assignment(word)), len(words))
        if start == len(words) or words[start] in _DECLARATIONS:
            self._assign(words)
            return 0
        argv, moved = launched(words[start:])
        if not argv:
            return 0
        if argv[0] in ("yarn", "pnpm", "bun") and argv[1:] and argv[1] in _NODE_PROGRAMS:
            argv = argv[1:]
        if words[start] not in _INERT and not words[start].endswith(argv[0]):
            self.reads_only = False
        return self.run_in(moved, argv, stdin) if moved else self._run(argv, stdin)

    def run_in(self, folder: str, argv: list[str], stdin: str = "") -> int:
        """Follows a command that another one starts, in `folder`."""
        if self._depth >= _DEEPEST:
            self.reads_only = False
            return 0
        outer = self.save()
        self._depth += 1
        self._enter(folder)
        decisive = self.run(argv, stdin)
        self._depth -= 1
        self.restore(outer)
        return decisive

    def _run(self, argv: list[str], stdin: str) -> int:
        # `uvx` and `npx` take a version after the name.
        name, arguments = argv[0].rpartition("/")[2].partition("@")[0], argv[1:]
        if name in ("cd", "pushd", "popd", "set"):
            self._builtin(name, arguments)
            return 0
        if name in ("loopdeck", "loopdeck-hook"):
            from loopdeck.agents.hooks.shell.reserved import why_reserved

            self.uses_loopdeck, self.reads_only = True, False
            self.forbid(why_reserved(name, arguments))
            return 0
        verifies = (
            (is_checker(name, arguments) or is_gate(argv, self.gates))
            and not only_asks(name, arguments)
            and self._is_at_home(arguments)
        )
        decisive = 0
        if name in _SHELLS or name == "eval":
            decisive = self._script(name, arguments, stdin)
        elif only_reads(argv[0], arguments):
            self.piped = stdin if name == "cat" else ""
        else:
            from loopdeck.agents.hooks.shell.writers import follow

            follow(self, name, arguments, stdin)
        self.verifiers += verifies
        return decisive + verifies

    def _is_at_home(self, arguments: list[str]) -> bool:
        """Another project's tests say nothing about this one."""
        return (
            self.folder == self.root
            or inside(self.folder, self.root) is not None
            or any(self.root in word for word in arguments)
        )

    def _assign(self, words: list[str]) -> None:
        for word in filter(is_assignment, words):
            name, _, value = word.partition("=")
            if "$" in value or "`" in value:
                from loopdeck.agents.hooks.shell.expansion import substituted

                self.variables[name] = substituted(value, self)
            else:
                self.variables[name] = [value]

    def _builtin(self, name: str, arguments: list[str]) -> None:
        if name == "set":
            self._set(arguments)
            return
        target = next((word for word in arguments if word == "-" or word[:1] != "-"), "~")
        before = self.folder
        self._enter("$OLDPWD" if target == "-" or name == "popd" else target)
        self.variables["OLDPWD"] = [before]

    def _enter(self, word: str) -> None:
        if (paths := self.paths(word)) and paths[0][0].count("/") <= _DEEPEST_FOLDER:
            self.folder = paths[0][0]

    def _set(self, arguments: list[str]) -> None:
        is_on = True
        for word in arguments:
            if word.startswith(("-", "+")) and not word.startswith("--"):
                is_on = word[0] == "-"
                self.exits_on_error = is_on if "e" in word else self.exits_on_error
            elif word == "errexit":
                self.exits_on_error = is_on
            elif word == "pipefail":
                self.pipefail = is_on

    def _script(self, name: str, arguments: list[str], stdin: str) -> int:
        """`bash -lc SCRIPT`, `sh <<END` and `eval`."""
        at = 0
        while at < len(arguments) and arguments[at].startswith(("-", "+")):
            at += 2 if arguments[at].endswith("o") else 1  # `-euo pipefail`
        options, rest = arguments[:at], arguments[at:]
        letters = "".join(word for word in options if word[:1] == "-" and word[:2] != "--")
        if name == "eval":
            script = " ".join(arguments)
        elif "c" in letters:
            script = "".join(rest[:1])
        else:
            script = "" if rest else stdin
        if not script or "n" in letters or self._depth >= _DEEPEST:
            self.reads_only = False
            return 0
        outer = self.save()
        if name != "eval":
            self.exits_on_error = self.pipefail = False
            self._set(options)
        self._depth += 1
        decisive = self._run_script(self, script)
        self._depth -= 1
        if name != "eval":
            self.restore(outer)
        return decisive
