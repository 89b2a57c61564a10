"""What selects and silences the checks of ruff, mypy and pyright."""

import re
from collections.abc import Iterator

from loopdeck.core.verify.guards.options.values import boolean, listed, strings
from loopdeck.core.verify.guards.terms import RULES, SOURCES, Terms
from loopdeck.core.verify.stacks.folder import Document, Folder, table
from loopdeck.core.verify.stacks.python import MYPY_FILES, RUFF_FILES

_RUFF_DEFAULT = ("E4", "E7", "E9", "F")
_MYPY_STRICT = (
    *("disallow_any_generics", "disallow_subclassing_any", "disallow_untyped_calls"),
    *("disallow_untyped_defs", "disallow_incomplete_defs", "disallow_untyped_decorators"),
    *("check_untyped_defs", "warn_redundant_casts", "warn_unused_ignores", "warn_return_any"),
    *("no_implicit_reexport", "strict_equality", "extra_checks"),
)
_MYPY_DEFAULT = ("strict_optional", "warn_no_return", "no_implicit_optional")
_MYPY_CHECK = re.compile(r"(?:disallow|warn|check|strict|no_implicit|extra)_(?!unused_configs)\w+")
_PYRIGHT_MODES = {"off": 0, "basic": 1, "standard": 1, "strict": 2}


def read_ruff(folder: Folder) -> tuple[str, Terms]:
    name = folder.first(*RUFF_FILES)
    top = folder.toml(name) if name else table(folder.toml("pyproject.toml"), "tool", "ruff")
    lint = top | table(top, "lint")
    terms = Terms()
    terms.select(RULES, listed(lint, "select") if "select" in lint else _RUFF_DEFAULT)
    terms.select(RULES, listed(lint, "extend-select"))
    terms.selects.setdefault(RULES, [])
    terms.exclude(RULES, listed(lint, "ignore", "extend-ignore"))
    for key in ("per-file-ignores", "extend-per-file-ignores"):
        for files, codes in table(lint, key).items():
            terms.exclude(RULES, [f"{code} in {files}" for code in strings(codes)])
    terms.exclude(SOURCES, listed(top, "exclude", "extend-exclude") + listed(lint, "exclude"))
    terms.select(SOURCES, listed(top, "include"))
    return name or "pyproject.toml", terms


def read_mypy(folder: Folder) -> tuple[str, Terms]:
    source, options, overrides = _find_mypy(folder)
    terms = Terms()
    on = dict.fromkeys((*_MYPY_DEFAULT, *_MYPY_STRICT * bool(boolean(options.get("strict")))), True)
    on |= _switches(options)
    terms.select(RULES, [check for check in on if on[check]])
    terms.needs += _commas(options.get("enable_error_code"))
    terms.limits += _silencers(options)
    if boolean(options.get("ignore_missing_imports")):  # for one module, it only admits a library
        terms.limits.append("ignore_missing_imports")
    terms.select(SOURCES, _commas(options.get("files")))
    terms.needs += _commas(options.get("packages")) + _commas(options.get("modules"))
    for pattern in strings(options.get("exclude")):
        terms.exclude(SOURCES, re.sub(r"\(\?x\)|#.*|[\s()]", "", pattern).split("|"))
    for module, own in overrides:
        off = [check for check, is_on in _switches(own).items() if not is_on]
        terms.exclude(RULES, [f"{check} in {module}" for check in off])
        terms.limits += [f"{silencer} in {module}" for silencer in _silencers(own)]
    return source, terms


def _find_mypy(folder: Folder) -> tuple[str, Document, list[tuple[str, Document]]]:
    name = folder.first(*MYPY_FILES)
    if not name and "mypy" in (tools := table(folder.toml("pyproject.toml"), "tool")):
        options = table(tools, "mypy")
        sections = options.get("overrides")
        overrides = [
            (module, own)
            for own in (sections if isinstance(sections, list) else ())
            if isinstance(own, dict)
            for module in listed(own, "module")
        ]
        return "pyproject.toml", options, overrides
    ini = folder.ini(name or "setup.cfg")
    overrides = [
        (module, own)
        for section, own in ini.items()
        if section.startswith("mypy-")
        for module in _commas(section.removeprefix("mypy-"))
    ]
    return name or "setup.cfg" * ("mypy" in ini), table(ini, "mypy"), overrides


def _commas(value: object) -> list[str]:
    return strings(value, lambda text: text.split(","))


def _switches(options: Document) -> dict[str, bool]:
    """Whether each check is on, under its strict name: `allow_x` is the inverse of `disallow_x`."""
    switches = {}
    for key, value in options.items():
        name = re.sub("^implicit_", "no_implicit_", re.sub("^allow_", "disallow_", key))
        if _MYPY_CHECK.fullmatch(name) and (is_set := boolean(value)) is not None:
            switches[name] = is_set == (name == key)
    return switches


def _silencers(options: Document) -> Iterator[str]:
    if boolean(options.get("ignore_errors")):
        yield "ignore_errors"
    yield from (f"disable_error_code {code}" for code in _commas(options.get("disable_error_code")))


def read_pyright(folder: Folder) -> tuple[str, Terms]:
    name = folder.first("pyrightconfig.json")
    options = (
        folder.jsonc(name) if name else table(folder.toml("pyproject.toml"), "tool", "pyright")
    )
    terms = Terms(needs=[f"strict for {path}" for path in listed(options, "strict")])
    terms.floors["typeCheckingMode"] = _PYRIGHT_MODES.get(str(options.get("typeCheckingMode")), 1)
    terms.select(SOURCES, listed(options, "include"))
    terms.exclude(SOURCES, listed(options, "exclude", "ignore"))
    # A warning is left alone: for many rules, it is more than the default.
    rules = [key for key in options if key.startswith("report") and options[key] in (False, "none")]
    terms.exclude(RULES, [rule for rule in rules if rule != "reportMissingTypeStubs"])
    return name or "pyproject.toml", terms
