"""The plans that a project has in the usual places. Cheap enough to ask twice a second."""

from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

_FILES = (
    "prd.json",
    "scripts/ralph/prd.json",
    "tasks/prd.json",
    ".taskmaster/tasks/tasks.json",
    "tasks/tasks.json",
    ".beads/issues.jsonl",
    ".beads/beads.jsonl",
)
_FEATURE_FOLDERS = ("specs", ".kiro/specs")
_CHECKLISTS = ("fix_plan.md", "@fix_plan.md", ".ralph/fix_plan.md", "TODO.md")
_MOST_FEATURES = 20  # the last by name, which for spec-kit are the newest


def find_plans(root: Path) -> list[Path]:
    """The files are not opened, so one of them may yet turn out to hold no tasks."""
    places = [root / name for name in _FILES]
    for folder in _FEATURE_FOLDERS:
        with suppress(OSError):
            features = sorted((root / folder).iterdir(), key=str, reverse=True)
            places += [feature / "tasks.md" for feature in features[:_MOST_FEATURES]]
    places += [root / name for name in _CHECKLISTS]
    return list(filter(_has_content, places))


def _has_content(path: Path) -> bool:
    try:
        stat = path.stat()
    except OSError:
        return False
    return S_ISREG(stat.st_mode) and stat.st_size > 0
