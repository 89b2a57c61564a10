"""Looking behind `uv run`, `npx`, `timeout` and the like. The hook loads it: it imports little."""

from loopdeck.core.verify.tokens import is_assignment

_PYTHON_TOOLS = (
    "--with --with-requirements --with-editable --from --extra --group --only-group --no-group"
    " --python -p --project --package --env-file --index --spec --directory -C"
)
_NODE_TOOLS = "--package -p --reporter -r --filter -F --workspace -w --prefix --dir --cwd -C"

# Each launcher's options that take a value, and the verbs of which one must follow it.
_LAUNCHERS: dict[str, tuple[str, tuple[str, ...]]] = {
    **dict.fromkeys(("uv", "poetry", "pdm", "pipenv", "hatch", "pipx"), (_PYTHON_TOOLS, ("run",))),
    **dict.fromkeys(("npm", "pnpm", "yarn", "bundle"), (_NODE_TOOLS, ("exec", "dlx"))),
    **dict.fromkeys(("npx", "bunx", "nyc", "c8"), (_NODE_TOOLS, ())),
    **dict.fromkeys(("cross-env", "exec", "nohup", "command", "builtin"), ("", ())),
    "uvx": (_PYTHON_TOOLS, ()),
    "coverage": ("--source --rcfile", ("run",)),
    "python": ("-W -X", ("-m",)),
    "env": ("-u --unset -C --chdir", ()),
    "time": ("-f -o", ()),
    "nice": ("-n", ()),
    "stdbuf": ("-i -o -e", ()),
    "sudo": ("-u -g", ()),
    "timeout": ("-s --signal -k --kill-after", ()),
}
_MOVES = ("--directory", "-C", "--chdir", "--dir", "--cwd")
_PROGRAM_FOLDERS = (
    "/venv/bin",
    "/.venv/bin",
    "/node_modules/.bin",
    "/usr/bin",
    "/usr/local/bin",
    "/opt/homebrew/bin",
)
_SYNONYMS = {
    "mvnw": "mvn",
    "gradlew": "gradle",
    "py.test": "pytest",
    "gmake": "make",
    "gtimeout": "timeout",
}


def unwrap(argv: list[str]) -> list[str]:
    """`pytest -q`, for `uv run --frozen python3 -m pytest -q`.

    A launcher that moves to another folder stays, since it changes what the rest means.
    """
    program, folder = launched(argv)
    return argv if folder else program


def launched(argv: list[str]) -> tuple[list[str], str]:
    """The command behind all launchers, and the folder that they move it to, if any."""
    at, folder = 0, ""
    while at < len(argv):
        program = _plain_name(argv[at])
        if program in ("sh", "bash") and _name_at(argv, at + 1) in _SYNONYMS:
            at += 1
            continue
        behind, moved = _behind(program.rpartition("/")[2], argv, at + 1)
        if not behind:
            return [program, *argv[at + 1 :]], folder
        at, folder = behind, moved or folder
    return [], folder


def _name_at(argv: list[str], at: int) -> str:
    return argv[at].rpartition("/")[2] if at < len(argv) else ""


def _plain_name(program: str) -> str:
    folder, _, name = program.rpartition("/")
    if name.rstrip("0123456789.") == "python":
        name = "python"
    if name in _SYNONYMS:
        return _SYNONYMS[name]
    is_usual = folder == "/bin" or f"/{folder}".endswith(_PROGRAM_FOLDERS)
    return name if is_usual or "/" not in program else f"{folder}/{name}"


def _behind(name: str, argv: list[str], at: int) -> tuple[int, str]:
    """Where the launched command starts, or 0 if `name` launches none here; and its folder."""
    if name not in _LAUNCHERS or (name == "command" and _name_at(argv, at) in ("-v", "-V")):
        return 0, ""
    options, verbs = _LAUNCHERS[name]
    with_value, folder = options.split(), ""
    while at < len(argv):
        word = argv[at]
        if word in verbs:
            verbs = ()
        elif name == "python" and word == "-c":
            return 0, ""
        elif word.startswith("-"):
            option, equals, value = word.partition("=")
            if option in with_value and not equals and at + 1 < len(argv):
                at += 1
                value = argv[at]
            if option in _MOVES:
                folder = value
        elif not (is_assignment(word) or (verbs and (name, word) == ("uv", "tool"))):
            break
        at += 1
    # What comes first after `timeout` is its duration.
    return (0, "") if verbs else (at + (name == "timeout"), folder)
