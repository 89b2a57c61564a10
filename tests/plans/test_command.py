import json
from pathlib import Path

import pytest

from loopdeck.core.plans.finding import find_plans
from loopdeck.core.plans.importing import bring_in, import_plan
from support.commands import call, shown, succeed

SHARED = Path(__file__).resolve().parents[3] / "shared" / "plans"
INDEX = json.loads((SHARED / "index.json").read_text()) if SHARED.is_dir() else []


def test_a_dry_run_lists_the_tasks(project):
    (project.root / "a").write_bytes(b"\xef\xbb\xbf- [x] T001 One\r\n- [ ] T002 Two\x1b\r\n")
    assert succeed(project, "import", "a", "--dry-run").splitlines()[:2] == [
        "T001  done  One",
        "T002  pending  Two\ufffd  (after T001)",
    ]
    assert not project.store.exists()
    assert json.loads(succeed(project, "import", "a", "--json"))["added"] == 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "it is empty"),
        (b"# Notes\n", "it has no tasks"),
        (b"- [ ] a\n- [ ] caf\xe9", "line 2 is not UTF-8"),
        (b'{\n"userStories": [\n{"id": "A", "title": "a"}\n', "line 4, column 1 is not valid JSON"),
        (b'{"name": "a"}', "no list of"),
        (b'{"a":' * 100_000, "nested too deeply"),
        (b"- [ ] a\n" * 100_001, "limit of 100,000"),
        (None, "the limit is 64 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause_and_starts_no_loop(project, data, cause):
    with (project.root / "a").open("wb") as file:
        file.truncate(65 * 2**20) if data is None else file.write(data)
    result = call(project, "import", "a")
    assert result.status == 2
    assert cause in result.err
    assert not project.store.exists()


def test_the_dashboard_finds_plans_and_imports_one(project, supervisor):
    names = ["specs/002-b/tasks.md", "specs/001-a/tasks.md", "TODO.md"]
    for name in (*names, "docs/tasks.md"):
        (project.root / name).parent.mkdir(parents=True, exist_ok=True)
        (project.root / name).write_text("- [~] One")
    (project.root / "prd.json").touch()
    assert find_plans(project.root) == [project.root / name for name in names]
    assert import_plan(supervisor, project.root / "TODO.md") == (
        "imported 1 task (0 done) from TODO.md (checklist); into a new loop, in Plan; 1 warning"
    )


@pytest.mark.skipif(not INDEX, reason="the real plans are not beside the checkout")
@pytest.mark.parametrize("real", INDEX, ids=lambda real: real["file"])
def test_real_plans(project, supervisor, real):
    path = SHARED / real["file"]
    source = bring_in(supervisor, path).source
    statuses = [task.status for task in shown(project).tasks]
    assert source.format == real["format"]
    assert (len(statuses), statuses.count("done")) == (real["tasks"], real["done"])
    assert real["edges"] in (None, sum(len(item.stated) for item in source.items))
    assert bring_in(supervisor, path).counts()["unchanged"] == real["tasks"]
