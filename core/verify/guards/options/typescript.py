"""What a tsconfig.json checks, with the files that it extends and the projects it refers to."""

from collections.abc import Iterator
from itertools import pairwise
from posixpath import dirname, join, normpath, split

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.guards.definition import Definition
from loopdeck.core.verify.guards.files import Files
from loopdeck.core.verify.guards.options.values import listed
from loopdeck.core.verify.guards.terms import SOURCES, Terms
from loopdeck.core.verify.stacks.folder import Document, table

_STRICT = (
    *("noImplicitAny", "strictNullChecks", "noImplicitThis", "strictFunctionTypes"),
    *("strictBindCallApply", "strictPropertyInitialization", "useUnknownInCatchVariables"),
)
_OTHER_CHECKS = (
    *("checkJs", "noUnusedLocals", "noUnusedParameters", "noImplicitReturns"),
    *("noImplicitOverride", "noFallthroughCasesInSwitch", "noUncheckedIndexedAccess"),
    "exactOptionalPropertyTypes",
)
_MOST_FILES = 20


def read_projects(
    files: Files, argv: list[str], folder: str
) -> Iterator[tuple[str, Definition | None]]:
    """The path and the options of each project that a run of tsc checks. None if malformed."""
    named = [path for flag, path in pairwise(argv) if flag in ("-p", "--project")]
    paths = [_config(folder, named[0] if named else ".")]
    for path in paths:
        try:
            config = _load(files, path, [])
        except BadInput:
            yield path, None
            continue
        references = config.get("references")
        referred = [
            _config(dirname(path), target)
            for reference in (references if isinstance(references, list) else ())
            if isinstance(reference, dict)
            for target in listed(reference, "path")
        ]
        paths += [one for one in referred if one not in paths][: _MOST_FILES - len(paths)]
        if config:
            yield path, Definition(options=_terms(config, referred).in_order())


def _config(folder: str, path: str) -> str:
    return normpath(join(folder, path, *([] if path.endswith(".json") else ["tsconfig.json"])))


def _load(files: Files, path: str, seen: list[str]) -> Document:
    if len(seen) == _MOST_FILES:
        raise BadInput(f"{path} cannot be followed.")
    seen.append(path)
    folder, name = split(path)
    own = files.at(folder or ".").jsonc(name)
    merged: Document = {}
    for base in [*listed(own, "extends"), None]:
        if base is None:
            layer = own
        elif base.startswith("."):
            layer = _load(files, normpath(join(folder, base.removesuffix(".json") + ".json")), seen)
        else:
            # A package's file changes with its version, so it is not read. Most are strict.
            layer = {"compilerOptions": {"strict": True}}
        options = table(merged, "compilerOptions") | table(layer, "compilerOptions")
        merged |= layer | ({"compilerOptions": options} if options else {})
    return merged


def _terms(config: Document, referred: list[str]) -> Terms:
    options = table(config, "compilerOptions")
    terms = Terms(needs=[f"the reference to {path}" for path in referred])
    if referred and config.get("files") == []:
        return terms  # it checks nothing itself
    terms.needs += [check for check in _STRICT if options.get(check, options.get("strict"))]
    terms.needs += [check for check in _OTHER_CHECKS if options.get(check)]
    terms.limits += ["noCheck"] if options.get("noCheck") else []
    terms.select(SOURCES, listed(config, "include", "files"))
    terms.exclude(SOURCES, listed(config, "exclude"))
    return terms
