"""The prompts: templates that a project can override, and the text that fills them."""

import re
from collections.abc import Sequence
from pathlib import Path

from loopdeck.core.errors import BadInput
from loopdeck.core.loop.records import Issue
from loopdeck.core.project import Project
from loopdeck.core.text import shorten, suggestion

FOLDER = ".loopdeck-prompts"

_DEFAULTS = Path(__file__).with_name("prompts")
_EVERYWHERE = ("goal", "design", "verifier")
_FIELDS = {
    "design": (),
    "plan": (),
    "implement": ("task_id", "task", "files", "done_when", "checking"),
    "review": ("issues", "diff"),
    "revalidate": ("issues",),
    "fix": ("issues", "log", "checking"),
}
_FIELD = re.compile(r"\{\{\s*(\w+)\s*\}\}")
MOST_ISSUES = 50  # in one prompt


class Prompts:
    """Read once, so that an agent cannot rewrite what its reviewer is told."""

    def __init__(self, project: Project) -> None:
        self._templates = {name: (_DEFAULTS / f"{name}.md").read_text("utf-8") for name in _FIELDS}
        for path in sorted((project.root / FOLDER).glob("*.md")):
            self._templates[path.stem] = _read_override(path)

    def fill(self, name: str, values: dict[str, str]) -> str:
        return _FIELD.sub(lambda field: values[field[1]], self._templates[name]).strip()


def _read_override(path: Path) -> str:
    place = f"{FOLDER}/{path.name}"
    if path.stem not in _FIELDS:
        hint = suggestion(path.stem, _FIELDS) or f" Choose from {', '.join(_FIELDS)}."
        raise BadInput(f"{place} is not one of the prompts.{hint}")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput(f"{place} is not UTF-8. Save it as that.") from None
    known = (*_EVERYWHERE, *_FIELDS[path.stem])
    for field in _FIELD.finditer(text):
        if field[1] not in known:
            raise BadInput(f"{place} has the unknown field {field[0]}. It has: {', '.join(known)}.")
    return text


def copy_defaults(project: Project) -> list[str]:
    """Returns the names of those that the project did not have yet."""
    (folder := project.root / FOLDER).mkdir(exist_ok=True)
    missing = [f"{name}.md" for name in _FIELDS if not (folder / f"{name}.md").exists()]
    for name in missing:
        (folder / name).write_bytes((_DEFAULTS / name).read_bytes())
    return missing


def how_to_check(verifier: str, *, apart: bool) -> str:
    if apart:
        return (
            "This folder is a git worktree that may lack the project's installed dependencies. "
            f"Stay inside it. loopdeck runs `{verifier}` once your work has been merged."
        )
    return f"Check your work with `{verifier}` before you end your turn."


def listed(issues: Sequence[Issue]) -> str:
    entries = []
    for issue in issues[:MOST_ISSUES]:
        lines = [f"#{issue.number} ({issue.severity}, {issue.standing()}) {issue.description}"]
        facts = {
            "At": issue.location,
            "Evidence": issue.evidence,
            "Verdict": issue.verdict_reason,
            "Suggested fix": issue.fix_approach,
        }
        lines += [f"{name}: {shorten(text, 1500)}" for name, text in facts.items() if text]
        entries.append("\n".join(lines))
    if len(issues) > MOST_ISSUES:
        entries.append(f"and {len(issues) - MOST_ISSUES:,} more: see `loopdeck issue list`")
    return "\n\n".join(entries) or "(none)"
