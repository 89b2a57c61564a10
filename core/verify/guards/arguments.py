"""What a command line checks, less how its program is started and what it prints."""

import re
from collections import deque
from dataclasses import dataclass
from posixpath import normpath

from loopdeck.core.verify.guards.terms import RULES, SOURCES, TESTS, Terms

_PATH = re.compile(r"[^=\s/.]*+[/.][^=\s]*+|tests?|src|lib")
_SOLUTION = re.compile(r".*\.(?:slnx?|csproj)")


@dataclass(frozen=True)
class _Flags:
    """Patterns for a tool's flags. Those in none of them may neither come nor go."""

    harmless: str = ""
    harmless_with_value: str = ""
    stricter: str = ""
    narrowing: str = ""
    narrowing_with_value: str = ""
    paths: str = TESTS  # what the paths on its command line select
    only_paths: bool = False  # it has no subcommands


_ANY = _Flags(
    harmless=r"-q+|-v+|--(?:quiet|verbose|silent|(?:no-)?colou?rs?|(?:no-)?progress|locked|frozen"
    r"|offline|(?:no-)?cache|(?:no-)?fail-fast|bail|coverage|ci|watch(?:All)?|pretty|no-fix)",
    harmless_with_value=r"--(?:reporters?|(?:output-|message-)?format|jobs|(?:test-?)?[tT]imeout"
    r"|max-?[wW]orkers|log-?[lL]evel|verbosity|outputFile|test-reporter|cache-dir)",
    stricter=r"--(?:strict[\w-]*|workspace|all(?:-targets|-features)?|check)",
    narrowing=r"--(?:passWithNoTests|exit-zero|no-run|dry-run|help|version|no-[\w-]+)",
    narrowing_with_value=r"--(?:ignore[\w-]*|skip|filter|grep)",
)
_JAVASCRIPT_RUNNER = _Flags(
    harmless=r"-i|--(?:run|runInBand|forceExit|detectOpenHandles|exit|globals|coverage\.[\w.]+)",
    harmless_with_value=r"-R|--(?:env|environment|pool|coverageReporters|require|import)",
    stricter="--recursive|--forbid-(?:only|pending)|--check-leaks",
    narrowing_with_value=r"-[tg]|--test(?:NamePattern|PathIgnorePatterns)",
    only_paths=True,
)
_TOOLS = {
    "pytest": _Flags(
        harmless=r"-[xslqv]+|-r\w+|--(?:exitfirst|showlocals|no-header|no-summary|no-cov|ff|nf"
        r"|failed-first|disable-(?:pytest-)?warnings|cov-branch|cov-append|full-trace|pyargs"
        r"|strict[\w-]*)",
        harmless_with_value="-[nrpW]|--cov|--color",
        stricter="--doctest-modules",
        narrowing=r"-[hV]|--(?:co|collect-?only|lf|last-failed|sw|stepwise[\w-]*|setup-(?:only|plan)"
        r"|fixtures|markers|noconftest|suppress-[\w-]+|testmon)",
        narrowing_with_value=r"-[kmco]|--(?:deselect|override-ini|config-file|reruns)",
        only_paths=True,
    ),
    "ruff": _Flags(harmless="--(?:fix|show-fixes|statistics|preview)", paths=SOURCES),
    "mypy": _Flags(
        harmless=r"--(?:(?:show|hide)-[\w-]+|no-(?:error-summary|color-output|incremental))",
        stricter=r"--(?:disallow|warn|check)-[\w-]+",
        narrowing=r"--ignore-missing-imports|--allow-[\w-]+",
        paths=SOURCES,
        only_paths=True,
    ),
    "pyright": _Flags(stricter="--warnings", paths=SOURCES, only_paths=True),
    "tsc": _Flags(
        harmless="-b|--(?:noEmit|build|incremental|skipLibCheck|declaration|sourceMap)",
        harmless_with_value="--outDir",
        paths=SOURCES,
    ),
    "eslint": _Flags(
        harmless="--fix",
        harmless_with_value="-f|--ext",
        stricter="--report-unused-disable-directives",
        paths=SOURCES,
        only_paths=True,
    ),
    **dict.fromkeys(("jest", "vitest", "mocha"), _JAVASCRIPT_RUNNER),
    "node": _Flags(harmless=r"--experimental-[\w-]+|--no-warnings", stricter="--test"),
    "cargo": _Flags(
        harmless="--(?:nocapture|show-output)", harmless_with_value="-j|--test-threads"
    ),
    "go": _Flags(
        harmless="-(?:cover|json|failfast)",
        harmless_with_value="-(?:count|timeout|coverprofile|covermode|parallel|p|o|ldflags)",
        stricter="-race",
        narrowing="-short",
        narrowing_with_value="-run|-skip",
    ),
    "deno": _Flags(harmless=r"-A|--allow-\w+|--parallel", stricter="--doc"),
    "mvn": _Flags(harmless="-B|-ntp|--batch-mode|--no-transfer-progress"),
    "gradle": _Flags(harmless="--(?:no-daemon|info|stacktrace)", harmless_with_value="--console"),
    "dotnet": _Flags(harmless="--no(?:logo|-restore)", harmless_with_value="--logger"),
    "make": _Flags(harmless=r"-[Bsk]|-j\d*|--no-print-directory"),
}
_FLOORS = {"--cov-fail-under": 1, "--fail-under": 1, "--max-warnings": -1}
_IMPLIED = {"vitest": "run", "ruff": "check"}
# Their command lines grow with the project's files.
_COMPILERS = re.compile(r"cc|gcc|clang|(?:c|g|clang)\+\+|cxx|ld|ar|javac")


def read_arguments(program: str, arguments: list[str], terms: Terms) -> None:
    """Adds to `terms` what the arguments of a program ask of it."""
    if _COMPILERS.fullmatch(program):
        return
    flags = _TOOLS.get(program, _Flags())
    words = deque(word for word in arguments if word != "--" and not _SOLUTION.fullmatch(word))
    if words and words[0] == _IMPLIED.get(program):
        words.popleft()
    paths = []
    while words:
        word = words.popleft()
        if word.startswith("-"):
            _read_flag(program, flags, word, words, terms)
        elif flags.only_paths or (_PATH.fullmatch(word) and not _is_subcommand(word, arguments)):
            paths.append(word)
        else:
            terms.fix(word)
    if program == "go" and paths in ([], ["."]):
        paths = ["the top package"]
    # Detection itself turns `mypy .` into `mypy src` when that folder appears.
    if (program, paths) != ("mypy", ["."]):
        terms.select(flags.paths, paths)


def _is_subcommand(word: str, arguments: list[str]) -> bool:
    return word == "test" and word == arguments[0]


def _read_flag(program: str, flags: _Flags, word: str, rest: deque[str], terms: Terms) -> None:
    flag, equals, value = word.partition("=")
    if program == "pytest" and re.match(r"-[kmconpW].", word):
        flag, equals, value = word[:2], "=", word[2:]
    elif program == "pytest" and (cluster := re.fullmatch(r"-[xslqv]+([km])", word)):
        flag = f"-{cluster[1]}"
    kinds = ("harmless", "harmless_with_value", "stricter", "narrowing", "narrowing_with_value")
    kind = next(
        (kind for of in (flags, _ANY) for kind in kinds if re.fullmatch(getattr(of, kind), flag)),
        None,
    )
    takes_value = kind is None or kind.endswith("_with_value")
    if takes_value and not equals and rest and not rest[0].startswith("-"):
        value = rest.popleft()
    term = f"{flag} {value}".strip()

    if flag in _FLOORS and re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", value):
        terms.floors[flag] = _FLOORS[flag] * float(value)
    elif program == "ruff" and flag in ("--ignore", "--extend-ignore"):
        terms.exclude(RULES, value.split(","))
    elif flag in ("--ignore", "--ignore-glob", "--exclude", "--extend-exclude"):
        terms.exclude(flags.paths, [value])
    elif flag == "--extend-select":
        terms.needs += value.split(",")
    elif program == "tsc" and flag in ("-p", "--project"):
        if normpath(value) not in (".", "tsconfig.json"):
            terms.fix(f"--project {normpath(value)}")
    elif kind == "stricter" or term in ("-W error", "-D warnings"):
        (terms.limits if value == "false" else terms.needs).append(term)
    elif kind in ("narrowing", "narrowing_with_value"):
        terms.limits.append(term)
    elif kind is None and program != "pytest":  # whose plugins bring endless harmless flags
        terms.fix(term)
