"""Whatever a file holds, the result is a sound plan or a refusal."""

import json
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from loopdeck.core.errors import BadInput
from loopdeck.core.loop.batching import layer
from loopdeck.core.plans.memory import Imported
from loopdeck.core.plans.merging import Merger
from loopdeck.core.plans.reading import parse

IDS = st.sampled_from([1, 2, 3, "1", "1.1", 2.1, "a b", "1,2", "", None, "\ud800"])
JUNK = st.one_of(IDS, st.booleans(), st.text(max_size=5), st.lists(IDS), st.just({"id": {}}))
LINKS = st.fixed_dictionaries(
    {"depends_on_id": IDS, "type": st.sampled_from(["blocks", "parent-child", 3])}
)
FIELDS = {
    "status": st.sampled_from(["done", "cancelled", "deferred", "open", "odd"]) | JUNK,
    "dependencies": st.lists(IDS | LINKS, max_size=3) | JUNK,
    "priority": JUNK,
    "description": JUNK,
}
LEAVES = st.fixed_dictionaries({"id": IDS, "title": JUNK}, optional=FIELDS)
RECORDS = st.fixed_dictionaries(
    {"id": IDS, "title": JUNK}, optional=FIELDS | {"subtasks": st.lists(LEAVES | JUNK, max_size=3)}
)
STARTS = ["- [ ] ", "- [x] ", "  - [~] ", "- [-]* ", "## ", "### ", "  ", "", "```", "<!--", "-->"]
LABELS = ["T001 ", "T002 [P] ", "T003 [US1] ", "1. ", "1.1 ", "**#4** ", "Phase 2 US2 ", ""]
ENDS = ["a/b.py", "after T002", "depends on T001-T003", "after #4", "SKIPPED", "\x1b", ""]
LINES = st.tuples(*map(st.sampled_from, (STARTS, LABELS, ENDS))).map("".join)
PAGES = st.lists(LINES, max_size=14).map("\n".join)


def merge(text, plan, present):
    return Merger(parse(text), plan, [], Path("/p"), present, (), True).merge()


def check(*versions):
    plan, tasks = Imported("plan", "", ""), []
    for text in versions:
        try:
            tasks = merge(text, plan, tasks).tasks
        except BadInput:
            continue
        assert layer(tasks).faults == {}
        assert all(t.description and t.id.isprintable() and " " not in t.id for t in tasks)
        assert all(task.model_dump_json() for task in tasks)
        assert merge(text, plan, tasks).tasks == tasks


@settings(max_examples=80)
@given(st.lists(RECORDS | JUNK, max_size=6))
def test_json(records):
    check(json.dumps({"userStories": records}))
    check(json.dumps({"master": {"tasks": records}}))
    check("\n".join(map(json.dumps, records)))


@settings(max_examples=200)
@given(PAGES, PAGES)
def test_markdown(first, second):
    check(first, second)


def test_a_deep_cycle_needs_no_recursion():
    stories = [{"id": n, "title": "a", "dependsOn": [(n + 1) % 10_000]} for n in range(10_000)]
    source = parse(json.dumps({"userStories": stories}))
    assert sum(len(item.stated) for item in source.items) == 9_999
    assert len(source.warnings) == 1


def test_wide_phases_have_few_dependencies():
    page = "".join(
        f"## Phase {phase}\n" + "".join(f"- [ ] T{phase}{n:03} [P] a\n" for n in range(1000))
        for phase in (1, 2, 3)
    )
    tasks = merge(page, Imported("plan", "", ""), []).tasks
    assert sum(len(task.depends_on) for task in tasks) < 2 * len(tasks)
    depths = layer(tasks).depths
    assert (
        max(depths[:1000]) < min(depths[1000:2000]) <= max(depths[1000:2000]) < min(depths[2000:])
    )
