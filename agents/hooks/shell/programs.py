"""Which programs check a project, and which only read."""

import os

from loopdeck.core.verify.launchers import launched
from loopdeck.core.verify.tokens import simple_commands

# Names are kept as spaced text, which loads faster than sets of them do.
_CHECKERS = (
    " pytest unittest tox nox mypy pyright basedpyright flake8 pylint jest vitest mocha ava tsc"
    " vue-tsc eslint oxlint ctest rspec rubocop phpunit phpstan shellcheck staticcheck bats "
)
_CHECKING_VERBS = {
    "ruff": "check",
    "ty": "check",
    "cargo": "test t check c build b clippy nextest",
    "go": "test vet build",
    "golangci-lint": "run",
    "deno": "test check lint",
    "dotnet": "test build",
    "swift": "test build",
    "mix": "test compile",
    "biome": "check lint ci",
    "playwright": "test",
    "hatch": "test",
}
# These run named tasks, which may come several at a time.
_BUILDERS = ("make", "just", "mvn", "gradle", "rake")
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_CHECKING_TASKS = " test tests t check lint typecheck type-check build verify compile package ci "
_BEFORE_THE_VERB = "-C --directory --prefix --dir --cwd --filter -F --workspace -w -f --config -c"
_ASKING = (
    " --version --help -h --collect-only --collectonly --co --fixtures --markers --setup-plan"
    " --list --listTests --list-tests -list --showConfig --show-config --print-config --init"
    " --show-settings --show-files --dry-run --just-print --fix-only "
)
_ASKING_OF = {"pytest": "-V", "mypy": "-V", "tsc": "-v", "eslint": "-v", "make": "-n -q -v"} | {
    "just": "-n -l --show",
    "tox": "-l -a list",
    "nox": "-l",
    "ctest": "-N",
    "vitest": "list -v",
    "jest": "-v",
}

_READERS = (
    " cat head tail less more nl wc ls pwd echo printf true false : test [ grep egrep fgrep rg ag"
    " cut tr tac rev paste join comm column fold diff cmp stat file du df which type whereis"
    " command basename dirname realpath readlink date whoami id uname hostname printenv ps pgrep"
    " sleep wait read exit jq od hexdump strings md5sum sha1sum sha256sum shasum seq nproc"
    " md5 sw_vers "
)
_READERS_UNLESS = {
    "rg": ("--pre",),
    "sort": ("-o", "--output", "-uo"),
    "tree": ("-o",),
    "find": ("-delete", "-exec", "-ok", "-fprint", "-fls"),
    "fd": ("-x", "-X", "--exec"),
}
_GIT_READS = (
    " status diff log show blame grep ls-files ls-tree rev-parse rev-list describe shortlog"
    " cat-file merge-base check-ignore "
)
_GIT_LISTS = ("-a", "-r", "-v", "-vv", "--all", "--list", "--show-current", "list")


def among(word: str, names: str) -> bool:
    """Whether `word` is one of the spaced `names`."""
    return word != "" and " " not in word and f" {word} " in f" {names} "


def verb_of(arguments: list[str]) -> tuple[str, list[str]]:
    """A program's subcommand, and what follows it."""
    at = 0
    while at < len(arguments) and arguments[at].startswith(("-", "+")):
        at += 1 + among(arguments[at], _BEFORE_THE_VERB)
    return "".join(arguments[at : at + 1]), arguments[at + 1 :]


def task_of(arguments: list[str]) -> str:
    """The script that a package manager is asked to run."""
    verb, rest = verb_of(arguments)
    return verb_of(rest)[0] if verb in ("run", "run-script") else verb


def is_checker(name: str, arguments: list[str]) -> bool:
    if name in _CHECKING_VERBS:
        return among(verb_of(arguments)[0], _CHECKING_VERBS[name])
    if name in _MANAGERS:
        task = task_of(arguments)  # `npm ci` installs
        return task != "ci" and among(task.partition(":")[0], _CHECKING_TASKS)
    if name in _BUILDERS:
        folders = {arguments[at + 1] for at, word in enumerate(arguments[:-1]) if word == "-C"}
        tasks = (word.rpartition(":")[2] for word in arguments if word not in folders)
        return any(among(task, _CHECKING_TASKS) for task in tasks)
    if name == "node":
        return "--test" in arguments
    return among(name, _CHECKERS)


def only_asks(name: str, arguments: list[str]) -> bool:
    """Whether a checker is asked about itself, and so checks nothing."""
    asking = _ASKING + _ASKING_OF.get(name, "")
    return any(among(word, asking) for word in arguments)


def is_gate(argv: list[str], gates: tuple[str, ...]) -> bool:
    """Whether `argv` is the link of a gate that checks: the last, as those before it prepare."""
    words = _comparable(argv)
    for gate in gates:
        if words[0].rpartition("/")[2] not in gate:  # spares most calls the reading of the gates
            continue
        links = (launched(link)[0] for link in reversed(simple_commands(gate)))
        last = next((link for link in links if link and link[0] not in ("echo", "cd")), None)
        if last and words[: len(wanted := _comparable(last))] == wanted:
            # With a bare `make` for a gate, `make clean` is still another command.
            more = words[len(wanted) :]
            if wanted[-1] not in _BUILDERS or all(word.startswith("-") for word in more):
                return True
    return False


def _comparable(argv: list[str]) -> list[str]:
    """The same for `./check.sh` and `bash check.sh`."""
    if argv[0] in ("sh", "bash") and argv[1:] and not argv[1].startswith("-"):
        argv = argv[1:]
    return [os.path.normpath(argv[0]), *argv[1:]]


def only_reads(program: str, arguments: list[str]) -> bool:
    if program in _READERS_UNLESS:
        return not any(word.startswith(_READERS_UNLESS[program]) for word in arguments)
    if program == "git":
        verb, rest = verb_of(arguments)
        if verb in ("branch", "remote", "tag") or (verb, rest) == ("stash", ["list"]):
            return all(word in _GIT_LISTS for word in rest)
        return among(verb, _GIT_READS) and not any(word.startswith("--output") for word in rest)
    if program == "sed":
        return _sed_only_prints(arguments)
    if program == "awk":
        marks = (">", "|", "system", "inplace")
        return not any(word[:2] == "-f" or mark in word for word in arguments for mark in marks)
    if program == "uniq":  # whose second file is its output
        return sum(not word.startswith("-") for word in arguments) < 2
    return among(program, _READERS)


def _sed_only_prints(arguments: list[str]) -> bool:
    if any(word[:1] == "-" and word not in ("-n", "-E", "-r") for word in arguments):
        return False
    script = verb_of(arguments)[0]
    pieces = script.split("/")
    if pieces[0] == "s" and len(pieces) == 4:
        return not pieces[3].strip("gpI0123456789")
    # Between slashes are the patterns of addresses. A command such as `w` would stand outside.
    return not "".join(pieces[::2]).strip("0123456789,;$+pdq= ")
