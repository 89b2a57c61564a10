"""Which files a program writes, going by its arguments."""

import os

from loopdeck.agents.hooks.shell.programs import among, task_of, verb_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from loopdeck.agents.hooks.shell.commands import Shell

# Formatters that write unless told only to check, with the verb that they need, if any.
_FORMATTERS = dict.fromkeys(("black", "isort", "rustfmt", "pyupgrade"), "") | {
    "ruff": "format",
    "cargo": "fmt fix",
    "go": "fmt fix",
    "deno": "fmt",
    "dotnet": "format",
    "mix": "format",
    "terraform": "fmt",
}
_ONLY_CHECKING = "--check --check-only -check --diff --verify-no-changes --check-formatted -"
# Programs that write when given one of these options.
_FIXERS = {
    **dict.fromkeys(("eslint", "oxlint", "stylelint", "cargo", "golangci-lint", "deno"), "--fix"),
    **dict.fromkeys(("gofmt", "goimports", "gofumpt", "shfmt", "prettier"), "-w --write"),
    **dict.fromkeys(("clang-format", "autopep8", "autoflake", "yapf"), "-i --in-place"),
    "ruff": "--fix --fix-only --add-noqa",
    "biome": "--write --fix --apply",
    "rubocop": "-a -A --autocorrect --autocorrect-all",
}
_FORMATTERS_VALUES = (
    "--config --select --extend-select --ignore --exclude --extend-exclude --line-length --ext"
    " --target-version --ignore-path --manifest-path --profile --style --edition -p --package"
)
_TASK_RUNNERS = ("npm", "pnpm", "yarn", "bun", "make", "just")
# Programs that write each of their operands, and their options that take a value.
_WRITE_ALL = {"tee": "", "sponge": "", "touch": "-d -r -t", "truncate": "-s -r --size"}
_REMOVERS = ("rm", "unlink", "shred", "trash")
_COPIERS = {
    **dict.fromkeys(("cp", "mv", "ln"), "-t --target-directory -S"),
    "install": "-t --target-directory -m -o -g",
    "rsync": "-e --exclude --include --filter",
}
_OUTPUTS = {"curl": "-o --output", "wget": "-O --output-document", "sort": "-o --output"}
_PATCH_HEADS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class Arguments:
    """A command line, split as most programs split theirs."""

    def __init__(self, words: list[str], with_value: str = "") -> None:
        self.options: dict[str, str] = {}
        self.operands: list[str] = []
        rest = iter(words)
        for word in rest:
            if word == "--":
                self.operands += rest
            elif word.startswith("--"):
                name, equals, value = word.partition("=")
                takes_next = not equals and among(name, with_value)
                self.options[name] = next(rest, "") if takes_next else value
            elif word.startswith("-") and word != "-":
                for at, letter in enumerate(word[1:], 2):
                    if among(f"-{letter}", with_value):
                        self.options[f"-{letter}"] = word[at:] or next(rest, "")
                        break
                    self.options[f"-{letter}"] = ""
            else:
                self.operands.append(word)

    def has(self, names: str) -> bool:
        return any(name in self.options for name in names.split())

    def value(self, names: str) -> str:
        return next((self.options[name] for name in names.split() if name in self.options), "")


def follow(shell: "Shell", name: str, words: list[str], stdin: str) -> None:
    """Tells `shell` what a program writes, which is not known to only read."""
    if name == "xargs":
        _xargs(shell, words)
        return
    if name == "find":
        _find(shell, words)
        return
    shell.reads_only = False
    if "--help" in words or "--version" in words:
        return
    if name == "git":
        _git(shell, words, stdin)
    elif name in _REMOVERS:
        for word in Arguments(words).operands:
            shell.write(word, removes=True)
    elif name in _COPIERS:
        _copy(shell, name, words)
    elif name in ("chmod", "chown"):
        for word in Arguments(words).operands:
            shell.write(word, counts=False)
    else:
        for word in _written(name, words, stdin):
            shell.write(word)


def _written(name: str, words: list[str], stdin: str) -> list[str]:
    if name in _WRITE_ALL:
        return Arguments(words, _WRITE_ALL[name]).operands
    if name in _OUTPUTS:
        output = Arguments(words, _OUTPUTS[name] + " -X -H -d").value(_OUTPUTS[name])
        return [] if output == "-" else [output]
    if name == "dd":
        return [word[3:] for word in words if word.startswith("of=")]
    if name in ("sed", "gsed", "perl", "ruby"):
        return _in_place(name, words)
    if name in ("awk", "gawk") and "inplace" in words:
        return Arguments(words, "-i -v -F").operands[1:]
    if name in ("patch", "apply_patch", "applypatch"):
        return _patch(name, words, stdin)
    if name in _TASK_RUNNERS:
        parts = task_of(words).replace("-", ":").split(":")
        rewrites = "--fix" in words or not {"format", "fmt", "fix"}.isdisjoint(parts)
        return ["."] if rewrites and "check" not in parts and "--check" not in words else []
    return _formatted(name, words) if name in _FORMATTERS or name in _FIXERS else []


def _in_place(name: str, words: list[str]) -> list[str]:
    # What follows `-i` in its word is a suffix, not more options.
    words = [_without_suffix(word) for word in words]
    scripts = "-e -f --expression --file" if name.endswith("sed") else "-e -E"
    arguments = Arguments(words, f"{scripts} -I -M")
    if not arguments.has("-i --in-place"):
        return []
    operands = arguments.operands
    if operands[:1] in ([""], [".bak"]):  # BSD's `-i ''`
        operands = operands[1:]
    return operands if arguments.has(scripts) else operands[1:]


def _without_suffix(word: str) -> str:
    letters, i, _ = word.partition("i")
    is_cluster = letters[:1] == "-" and not letters[1:].strip("nprsuzlawE0123456789")
    return letters + i if is_cluster else word


def _patch(name: str, words: list[str], stdin: str) -> list[str]:
    if name != "patch":
        return _patched("\n".join([stdin, *words]))
    arguments = Arguments(words, "-p -i -o -d -r -F --input --output --directory --strip")
    if arguments.has("--dry-run"):
        return []
    output = arguments.value("-o --output")
    files = [output] if output else arguments.operands[:1] or _patched(stdin)
    return [os.path.join(arguments.value("-d --directory"), file) for file in files]


def _patched(patch: str) -> list[str]:
    """The files that a unified diff, or a patch in Codex's format, names. Else the folder."""
    files = []
    before = ""
    for line in patch.split("\n"):
        if line.startswith(_PATCH_HEADS):
            files.append(line.partition(": ")[2].strip())
        elif line.startswith("+++ ") and before.startswith("--- "):
            name = (before if line.startswith("+++ /dev/null") else line)[4:].partition("\t")[0]
            files.append(name[2:] if name.startswith(("a/", "b/")) else name)
        before = line
    return files or ["."]


def _formatted(name: str, words: list[str]) -> list[str]:
    verbs = _FORMATTERS.get(name)
    formats = verbs == "" or among(verb_of(words)[0], verbs or "")
    fixes = any(among(word, _FIXERS.get(name, "")) for word in words)
    if not (formats or fixes) or any(among(word, _ONLY_CHECKING) for word in words):
        return []
    operands = Arguments(words, _FORMATTERS_VALUES).operands
    if verbs or name in ("biome", "golangci-lint"):
        operands = operands[1:]
    return [word.removesuffix("...") or "." for word in operands if not word.isdigit()] or ["."]


def _copy(shell: "Shell", name: str, words: list[str]) -> None:
    arguments = Arguments(words, _COPIERS[name])
    if arguments.has("--dry-run") or (name == "rsync" and arguments.has("-n")):
        return
    sources = arguments.operands
    folder = "" if name == "rsync" else arguments.value("-t --target-directory")
    if not folder and len(sources) < 2:
        return
    target = folder or sources.pop()
    if name == "rsync" and ":" in target:  # on another machine
        return
    is_folder = not arguments.has("-T") and (
        bool(folder)
        or len(sources) > 1
        or target.endswith("/")
        or any(os.path.isdir(path) for path, _ in shell.paths(target))
    )
    for source in sources:
        if name == "mv":
            shell.write(source, removes=True)
        if not is_folder:
            shell.write(target)
            continue
        for path, is_exact in shell.paths(source):
            is_content = source.endswith("/.") or (name == "rsync" and source.endswith("/"))
            leaf = os.path.basename(path) if is_exact and not is_content else ""
            shell.write(os.path.join(target, leaf))


def _git(shell: "Shell", words: list[str], stdin: str) -> None:
    verb, rest = verb_of(words)
    if words[:1] == ["-C"] and words[2:]:
        shell.run_in(words[1], ["git", *words[2:]], stdin)
        return
    arguments = Arguments(rest, "-e --exclude -s --source -m -b -B")
    files = arguments.operands
    if arguments.has("-n --dry-run --check --cached"):
        return
    if verb == "mv":
        _copy(shell, "mv", rest)
    elif verb == "rm":
        for word in files:
            shell.write(word, removes=True)
    elif verb == "clean":
        # loopdeck's records are ignored by git, so only these options reach them.
        spares = any(".loopdeck" in word for word in set(rest).difference(files))
        for word in files or ["."]:
            shell.write(word, removes=arguments.has("-x -X") and not spares)
    elif verb == "stash" and arguments.has("-a --all") and "--" not in rest:
        shell.write(shell.root, removes=True)
    else:
        for word in _git_rewrites(verb, rest, arguments, stdin):
            shell.write(word)


def _git_rewrites(verb: str, words: list[str], arguments: Arguments, stdin: str) -> list[str]:
    """Moving between commits is no edit. Patching files, or discarding changes to them, is."""
    if verb == "apply":
        is_report = arguments.has("--stat --numstat --summary") and not arguments.has("--apply")
        return [] if is_report else _patched(stdin)
    if verb == "restore" and (arguments.has("-W --worktree") or not arguments.has("-S --staged")):
        return arguments.operands
    if verb == "checkout" and "--" in words:
        return words[words.index("--") + 1 :]
    if verb == "checkout" and not arguments.has("-b -B"):
        # Without `--`, only these are certain to be no branch.
        return [word for word in arguments.operands if word in (".", "loopdeck.toml")]
    return ["."] if verb == "reset" and arguments.has("--hard") else []


def _xargs(shell: "Shell", words: list[str]) -> None:
    at, mark = 0, ""
    while at < len(words) and words[at].startswith("-"):
        if words[at].startswith("-I"):
            mark = words[at][2:] or "".join(words[at + 1 : at + 2])
        at += 1 + among(words[at], "-I -n -P -L -d -s -a -E")
    if argv := words[at:]:
        shell.run_in(".", [w.replace(mark, "{}") for w in argv] if mark else [*argv, "{}"])


def _find(shell: "Shell", words: list[str]) -> None:
    tests = next((at for at, word in enumerate(words) if word[:1] in "-(!"), len(words))
    # `{}` marks an unknown file in the folder where the search starts.
    found = os.path.join("".join(words[:tests][:1]), "{}")
    rest, deletes = iter(words[tests:]), False
    for word in rest:
        if word == "-delete" and not deletes:
            deletes = True
            for start in words[:tests] or ["."]:
                shell.write(os.path.join(start, "{}"))
        elif word.startswith(("-fprint", "-fls")):
            shell.write(next(rest, ""))
        elif word.startswith(("-exec", "-ok")):
            argv = []
            while (part := next(rest, ";")) not in (";", "+"):
                argv.append(found if part == "{}" else part)
            shell.run_in(".", argv)
