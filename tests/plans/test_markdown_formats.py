from pathlib import Path

import pytest

from loopdeck.core.plans.prose import paths_in

SPEC_KIT = """# Tasks: Lending
- [P] tasks = different files
## Phase 1: Setup
- [X] T001 Scaffold
## Phase 2: Foundational
- [ ] T002 [P] Books in src/books.py
- [ ] **T003** [P] Members in
  src/members.py
## Phase 3: User Story 1 - Borrow
**Independent Test**: borrow a book
- [ ] T004 [US1] Borrow
- [~] T004a [US1] Animate
- [ ] T005 [US1] Receipt
## 단계 4: 반납
- [ ] T006 [US2] Return (depends on T001-T003)
## Phase 5: Polish
- [ ] T007 Tidy
"""


def test_stories_branch_after_the_foundation(needs):
    assert needs(SPEC_KIT) == {
        "T001": [],
        "T002": ["T001"],
        "T003": ["T001"],
        "T004": ["T002", "T003"],
        "T004a": ["T004"],
        "T005": ["T004"],
        "T006": ["T001", "T002", "T003"],
        "T007": ["T005", "T006"],
    }


def test_spec_kit_text(load):
    outcome = load(SPEC_KIT)
    assert outcome.tasks[2].description.splitlines()[0] == "Members in src/members.py"
    assert outcome.tasks[3].verification == "borrow a book"
    assert outcome.warnings == ["line 12: T004a is marked [~]; imported as pending"]


def test_a_ticked_task_does_not_break_the_order(needs):
    assert needs("- [ ] T001 a\n- [x] T002 b\n- [ ] T003 c")["T003"] == ["T002", "T001"]


def test_what_is_stated_outranks_what_is_implied(load):
    outcome = load("- [ ] T001 Use it, after T002\n- [ ] T002 Build it")
    assert [t.depends_on for t in outcome.tasks] == [["T002"], []]
    assert outcome.warnings[0].startswith("line 2: the plan's order makes a dependency cycle")


def test_tasks_may_be_headings(load):
    tasks = load("## Phase 1\n### T001 - One ✅\nFile: `a/b.py`\n### T002 [P] - Two\n").tasks
    assert [(t.id, t.status, t.touches_files) for t in tasks] == [
        ("T001", "done", ["a/b.py"]),
        ("T002", "pending", []),
    ]


def test_kiro_groups_close_after_their_children(load):
    tasks = load(
        "- [ ] 3. Group\n- [-] 3.1 One\n\n  - _Requirements: 1.2_\n- [ ]* 3.10 Ten\n"
        "- [ ] 4. Build\n  - Write it\n  - [ ] 4.1 Test it\n"
    ).tasks
    assert {t.id: t.depends_on for t in tasks} == {
        "3": ["3.10"],
        "3.1": [],
        "3.10": ["3.1"],
        "4": ["3"],
        "4.1": ["4"],
    }
    assert (tasks[1].status, tasks[1].verification) == ("running", "It meets requirements 1.2")
    assert tasks[2].description.startswith("Ten (optional)")


def test_examples_in_a_checklist_are_not_tasks(load):
    outcome = load(
        "Use `- [ ]` and `<!--`.\n```\n- [ ] no\n```\n<!--\n- [ ] no\n-->\n- [x](http://a.b)\n"
        "## Soon\n- [ ] **#4** Yes <!-- aside -->\n        * [x] S3 uploads\n~~~\n- [ ] hidden"
    )
    assert [(t.id, t.description) for t in outcome.tasks] == [
        ("4", "Yes\n\nPart of: Soon"),
        ("T1", "S3 uploads\n\nPart of: Soon › Yes"),
    ]
    assert outcome.warnings == ["line 12: this code fence is never closed, so the rest is left out"]


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("Edit src/a.py:12, `b.ts` and (lib\\c.rs).", ["src/a.py", "b.ts", "lib/c.rs"]),
        ("Create app/(shop)/[id]/page.tsx", ["app/(shop)/[id]/page.tsx"]),
        ("[P] (app/x.ts) and [the guide](docs/a.md)", ["app/x.ts", "docs/a.md"]),
        ("Fix /home/me/shop/a.py and /Users/you/shop/b/c.py", ["a.py", "b/c.py"]),
        (
            "In pkg/, add pkg/a.go, a Dockerfile and .gitignore",
            ["pkg/a.go", "Dockerfile", ".gitignore"],
        ),
        ("src/api.pyを直す `docs/用語.md`", ["src/api.py", "docs/用語.md"]),
        ("GET /api/users.json and/or user.save() in Node.js, e.g. v1.2", []),
        ("Get github.com/a/b.go from https://a.io/b.js as per docs/x.md and plan.md", []),
        ("Title\nAll of src/\n```\nimport './a.js'\n```", []),
    ],
)
def test_paths(text, paths):
    assert paths_in(text, Path("/home/me/shop")) == paths
