import re
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopdeck import AutonomousLoop, Conflict, LoopTask
from loopdeck.core.loop.conflicts import find_conflicts


def among(*paths):
    return find_conflicts([(f"T{n}", [path]) for n, path in enumerate(paths)])


def pairs(conflicts):
    return {pair for conflict in conflicts for pair in combinations(conflict.tasks, 2)}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("./src/a.py", "src\\a.py"),
        ("src//b/../a.py ", "src/a.py"),
        ("src", "src/deep/a.py"),
        ("src/", "src\\"),
        (".", "a.py"),
        ("src/*.py", "src/a.py"),
        ("src/*", "src/deep/a.py"),
        ("src/?.py", "src/a.py"),
        ("src/[ab].py", "src/a.py"),
        ("src/a.{py,pyi}", "src/a.pyi"),
        ("**/*.py", "a.py"),
        ("src/**/a.py", "src/a.py"),
        ("src/**/*.py", "src/b/c/a.py"),
        ("src/**/*.py", "src/b/"),
        ("src/*.py", "src"),
        ("**/*.py", "src/*.py"),
        ("**/*.py", "src/**"),
        ("app/[id]/*.tsx", "app/[id]/page.tsx"),
    ],
)
def test_these_conflict(one, other):
    assert pairs(among(one, other)) == pairs(among(other, one)) == {("T0", "T1")}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("src", "src2/a.py"),
        ("a.py", "src/a.py"),
        ("src/*.py", "src/a.pyi"),
        ("src/*.py", "src/deep/a.py"),
        ("src/*.py", "src/deep/"),
        ("src/*.py", "src/*.js"),
        ("app/[id]/page.tsx", "app/[slug]/page.tsx"),
        ("", " "),
    ],
)
def test_these_do_not(one, other):
    assert among(one, other) == []


def test_a_conflict_knows_its_tasks_and_files_and_stays_in_its_batch():
    loop = AutonomousLoop()
    loop.add_task(LoopTask(id="A", touches_files=["src/", "x.py", "own.py", "./own.py"]))
    loop.add_task(LoopTask(id="B", touches_files=["./x.py", "src/b.py"]))
    loop.add_task(LoopTask(id="C", touches_files=["x.py"], depends_on=["A"]))
    loop.compute_batches()
    assert [batch.has_conflicts for batch in loop.batches] == [True, False]
    assert loop.batches[0].conflicts() == [Conflict(("A", "B"), ("x.py", "src/b.py"))]


def test_two_globs_that_reach_into_a_directory_do_not_meet_there():
    assert pairs(among("**/*.py", "**/*.js", "src/")) == {("T0", "T2"), ("T1", "T2")}


def test_a_crowd_makes_one_conflict():
    assert [len(c.tasks) for c in among(*["a.py"] * 500)] == [500]
    assert [len(c.tasks) for c in among(*["src/"] * 500, *map("src/{}".format, range(500)))] == [
        1000
    ]


def test_a_crowd_of_globs_that_reach_into_a_crowd_of_directories_makes_one_conflict():
    crowd = [path for n in range(150) for path in (f"**/m{n}.py", f"pkg{n}/")]
    assert [len(c.tasks) for c in among(*crowd)] == [300]


def paths(folders, names):
    return st.builds(
        lambda above, name: "/".join([*above, name]),
        st.lists(st.sampled_from(folders), max_size=3),
        st.sampled_from(names),
    )


@given(
    st.lists(paths(["src", "lib"], ["ab.py", "b.py", "ab.js"]), min_size=1, max_size=6),
    paths(["src", "lib", "*", "**", "l?b"], ["*.py", "a*.*s", "?.py", "ab.py"]),
    st.booleans(),
)
def test_a_glob_conflicts_with_the_files_that_a_regular_expression_matches(files, glob, crowded):
    tokens = {"**/": "(.+/)?", "*": "[^/]*", "?": "[^/]", ".": r"\."}
    expression = re.sub(r"\*\*/|[*?.]", lambda match: tokens[match[0]], glob)
    # With many globs, the search goes through an index.
    crowd = [f"{top}/{n}/*.md" for top in ("src", "lib") for n in range(20 * crowded)]
    found = pairs(among(glob, *files, *crowd))
    expected = {f"T{n}" for n, file in enumerate(files, 1) if re.fullmatch(expression, file)}
    assert {other for one, other in found if one == "T0"} == expected


@given(st.lists(st.lists(paths(["a", "ab"], ["a", "ab", "c"]), max_size=2), max_size=6))
def test_tasks_conflict_when_a_path_of_one_lies_within_a_path_of_the_other(tasks):
    def meet(one, other):
        return f"{one}/".startswith(f"{other}/") or f"{other}/".startswith(f"{one}/")

    assert pairs(find_conflicts(list(enumerate(tasks)))) == {
        (m, n)
        for m, n in combinations(range(len(tasks)), 2)
        if any(meet(one, other) for one in tasks[m] for other in tasks[n])
    }
