"""Awkward inputs for `shapes.py`. Each fills a project's folder, at a given size."""

import json
import subprocess

from measure import make_tasks

from loopdeck.core.live.disk import JOURNAL, journal_line
from loopdeck.core.project import Project
from loopdeck.core.store.store import Store
from loopdeck.core.supervisor import Supervisor

WIDE = "宽字符のテキスト🙂e\u0301 "


def task(n, touches=None, needs=(), text="wire up module"):
    return {
        "id": f"T-{n:05}",
        "description": f"Job{n:05} {text}",
        "touches_files": touches or [f"src/m{n}.py"],
        "depends_on": [f"T-{other:05}" for other in needs if other >= 0],
    }


def settle(root, tasks=None, **more):
    """A committed project whose loop loopdeck has written, with the same plan as a `prd.json`."""
    tasks = tasks or [task(n) for n in range(20)]
    stories = [
        {
            "id": entry["id"],
            "title": entry["description"],
            "description": " ".join(f"`{path}`" for path in entry["touches_files"]),
            "dependsOn": entry["depends_on"],
            "passes": False,
        }
        for entry in tasks
    ]
    (root.parent / "prd.json").write_text(json.dumps({"name": "bench", "userStories": stories}))
    (root / "loopdeck.toml").write_text('[gates]\ntests = "true"')
    for step in ("init", "config user.name b", "config user.email b@example.invalid", "add ."):
        subprocess.run(["git", *step.split()], cwd=root, capture_output=True, check=True)
    subprocess.run(["git", "commit", "-qm", "b"], cwd=root, check=True)
    (root / ".loopdeck").mkdir()
    state = {"task": "bench", "phase": "implement", "tasks": tasks, **more}
    (root / ".loopdeck/loop.json").write_text(json.dumps(state))
    Supervisor(Project.at(root)).name("bench")


def usual(root, size):
    planned = enumerate(make_tasks(size))
    settle(root, [task(n) | {"depends_on": entry.depends_on} for n, entry in planned])


def one_batch(root, size):
    settle(root, [task(n) for n in range(size)])


def chain(root, size):
    settle(root, [task(n, needs=[n - 1]) for n in range(size)])


def pairs(root, size):
    """Two tasks a batch, so `run --jobs 4` always has room for more."""
    settle(root, [task(n, needs=[n - 2]) for n in range(size)])


def hub(root, size):
    """All wait for the first, and the last waits for all."""
    middle = [task(n, needs=[0]) for n in range(1, size)]
    settle(root, [task(0), *middle, task(size, needs=range(size))])


def cycle(root, size):
    settle(root, [task(n, needs=[(n + 1) % size]) for n in range(size)])


def one_file(root, size):
    settle(root, [task(n, ["src/app.py"]) for n in range(size)])


def globs(root, size):
    forms = (
        "pkg{}/**",
        "src/**/m{}_*.py",
        "**/test_{}.py",
        "src/*/v{}/*.ts",
        "src/d{}/",
        "**/*.x{}",
    )
    settle(root, [task(n, [forms[n % 6].format(n), f"src/d{n}/m.py"]) for n in range(size)])


def broad_globs(root, size):
    """Every glob reaches into every directory."""
    settle(root, [task(n, [f"**/m{n}.py" if n % 2 else f"pkg{n}/**"]) for n in range(size)])


def wide_text(root, size):
    text = WIDE * (size // len(WIDE))
    issues = [{"description": text, "evidence": text}] * 20
    settle(root, [task(n, text=text) for n in range(20)], issues=issues)


def issues(root, size):
    found = [
        {"description": f"Unused `name{n}`", "location": f"m{n % 97}.py:{n}", "evidence": "x" * 200}
        for n in range(size)
    ]
    settle(root, issues=found)


def journal(root, size):
    """Far past the size at which loopdeck itself would have rotated it."""
    settle(root)
    with (root / ".loopdeck" / JOURNAL).open("ab") as file:
        for n in range(size):
            file.write(
                journal_line("2026-01-01T00:00:00Z", "agent", "task", f"did {n}", "") + b"\n"
            )


def archive(root, size):
    settle(root)
    project = Project.at(root)
    loop = Store(project).require()[0]
    Supervisor(project).begin("bench")
    for path in list(project.store.rglob(f"{next(project.archive.glob('*.json')).stem}*")):
        for n in range(size):
            path.with_name(path.name.replace("-bench", f"-{loop.task}{n}")).hardlink_to(path)


def changed_files(root, size):
    settle(root)
    for n in range(size):
        (root / f"m{n}.py").write_text(f"value = {n}\n" * 20)
