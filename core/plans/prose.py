"""What a task's wording gives away: the files that it touches and the tasks that it waits for."""

import re
from collections.abc import Iterator
from pathlib import Path

_EXTENSIONS = frozenset(
    """astro bash bat c cc cfg cjs clj cmake conf cpp cs csproj css csv dart erb ex exs gd go gql
    gradle graphql h hcl hpp hs html ini ipynb java js json jsonl jsx kt kts less lock lua md mdx
    mjs mod mts nix php plist png prisma properties proto ps1 py pyi razor rb rs rst sass scala scss
    sh sln sol sql svelte svg swift tf toml ts tsx txt vue xaml xml yaml yml zig""".split()  # noqa: SIM905
)
_WHOLE_NAMES = re.compile(
    r"(Docker|Make|Gem|Just|Proc)file|\.env(\.[a-z]+)*|\.[a-z]+(ignore|rc)|\.editorconfig"
)
# Products whose names look like files, and the documents that a plan is read with.
_NOT_FILES = re.compile(
    r"(?i:node|next|nuxt|nest|vue|react|express|three|d3|chart|p5|pdf|auth|nextauth|alpine|ember"
    r"|angular|solid|video|day|moment|discord|ethers|web3|tone|pixi|highlight|fabric)\.js"
    r"|[A-Z][a-z]+\.js|(spec|plan|tasks|research|data-model|requirements|design)\.md"
)
_MERELY_CITED = re.compile(r"\b(see|per|following|according to|described in|like)[\s:`(]+$", re.I)
_WORD = re.compile(r"[\w./\\@~$*:+\-\[\](){}]+", re.ASCII)
_WIDE_WORD = re.compile(r"`([^`\s]+)`")  # a quoted path may be in any script
_HOST = re.compile(r"[\w.-]+\.(com|org|net|io|dev|ai|in)/")
_POSITION = re.compile(r":[\d:-]+$|::.*")
_BRACKET = re.compile(r"[][(){}]")
_PRODUCT = re.compile(r"[A-Z]\w*/[A-Z][a-z]+\.js")
_FENCED = re.compile(r"```.*?(?:```|\Z)", re.S)  # imports and listings, mostly
_LONGEST_PATH = 300
_MOST_PATHS = 50

_DEPENDS = re.compile(
    r"\b(?:depends(?:\s+on)?|dependenc(?:y|ies)|deps?(?=:)|blocked\s+by|requires|after|prerequisites?)\b"
    r"[\s:*_]{0,6}(?:(?:tasks?|story|stories)\s+)?",
    re.I,
)
_NEGATED = re.compile(r"\b(no|not|never)\W+$", re.I)
_JOINER = re.compile(r"(?:[\s,&+/`]|and\b){1,8}")
_DASH = re.compile(r"\s?(?:[-–—~]|\.\.|to|through)\s?")
_WIDEST_RANGE = 200


def paths_in(text: str, root: Path) -> list[str]:
    """Errs towards too few, since a false path makes a false conflict."""
    if "." not in text and "/" not in text and "file" not in text:
        return []
    text = _FENCED.sub("", text)
    title = text.partition("\n")[0]
    plain, quoted = text, []
    if not text.isascii():
        quoted = [match for match in _WIDE_WORD.finditer(text) if not match[1].isascii()]
        plain = _WIDE_WORD.sub(lambda m: m[0] if m[1].isascii() else " " * len(m[0]), text)
    found: dict[str, None] = {}
    for match in (*_WORD.finditer(plain), *quoted):
        if match[0].isalnum() and not match[0].endswith("file"):
            continue
        path = _as_path(match[0].strip("`"), root)
        if path.endswith("/") and path.count("/") == 1 and match.start() >= len(title):
            continue  # a passing mention of src/ would collide with everything
        if path and not _MERELY_CITED.search(text, max(match.start() - 20, 0), match.start()):
            found[path] = None
            if len(found) == _MOST_PATHS:
                break
    return [path for path in found if not any(_narrows(other, path) for other in found)]


def _narrows(other: str, path: str) -> bool:
    """Whether `other` says more exactly what `path` means: a file in that folder or so named."""
    if path.endswith("/"):
        return other != path and other.startswith(path)
    return other.endswith(f"/{path}") and "/" not in path


def _as_path(word: str, root: Path) -> str:
    if len(word) > _LONGEST_PATH or "://" in word:
        return ""
    word = word.rpartition("](")[2].replace("\\", "/").removeprefix("**").rstrip(".:*)]")
    word = _POSITION.sub("", word.lstrip("([@:"))
    if word.startswith("_") and word.endswith("_"):
        word = word.strip("_")
    word = word.removeprefix(f"{root}/").removeprefix("./")
    if word.startswith("/"):  # another machine's checkout, or else a route
        word = word.partition(f"/{root.name}/")[2]
    if not word or word.startswith(("~", "$", "-", "..")) or ":" in word or _HOST.match(word):
        return ""
    if _BRACKET.search(word) and any(word.count(a) != word.count(b) for a, b in ("()", "[]", "{}")):
        return ""
    folders, _, name = word.rpartition("/")
    if any(_is_file(part) and part[0] != "." for part in folders.split("/")):
        return ""  # alternatives, as in Node.js/Express or a.ts/b.ts
    if not name:
        return word if re.match(r"\.?[A-Za-z_]", word) else ""
    if not folders and (_NOT_FILES.fullmatch(name) or "*" in name):
        return ""
    if _PRODUCT.fullmatch(word):
        return ""
    return word if _is_file(name) else ""


def _is_file(name: str) -> bool:
    stem, _, extension = name.rpartition(".")
    if stem and extension in _EXTENSIONS:
        return stem[0] != "." or stem.endswith(("rc", "config", "ci", "mcp"))  # not `.test.ts`
    return bool(_WHOLE_NAMES.fullmatch(name))


def references_in(text: str, id: re.Pattern[str]) -> Iterator[str]:
    """The ids in phrases such as "depends on T004-T009 and T012"."""
    for phrase in _DEPENDS.finditer(text):
        if _NEGATED.search(text, max(phrase.start() - 8, 0), phrase.start()):
            continue
        at = phrase.end() + text.startswith("`", phrase.end())
        while first := id.match(text, at):
            yield first[0]
            at = first.end()
            if (dash := _DASH.match(text, at)) and (last := id.match(text, dash.end())):
                yield from _up_to(first[0], last[0])
                at = last.end()
            if not (joiner := _JOINER.match(text, at)):
                break
            at = joiner.end()


def _up_to(first: str, last: str) -> Iterator[str]:
    stem = first.rstrip("0123456789")
    low, high = first[len(stem) :], last.removeprefix(stem)
    if low and high.isdecimal() and int(high) - int(low) <= _WIDEST_RANGE:
        yield from (f"{stem}{number:0{len(low)}}" for number in range(int(low) + 1, int(high)))
    yield last
