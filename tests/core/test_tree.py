"""What counts as a change of content, with and without git."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopdeck import Refused
from loopdeck.core.project import Project
from loopdeck.core.tree.content import Snapshot, Tree
from support.git import commit, git, write

FILES = {"a.py": "a\n", "src/b c.py": "b\n", ".gitignore": "out/\n*.log\n"}
KINDS = ["no git", "no commit", "committed", "dirty", "subfolder", "sha256", "ignored by its repo"]


def lay_out(root, kind):
    write(root, FILES)
    top = root.parent if kind in ("subfolder", "ignored by its repo") else root
    if kind != "no git":
        git(top, "init", "-qb", "main", *["--object-format=sha256"] * (kind == "sha256"))
    if kind == "ignored by its repo":
        write(top, {".gitignore": "*\n"})
    if kind not in ("no git", "no commit"):
        commit(top)
    if kind == "dirty":
        write(root, {"a.py": "edited\n"})


def watch(project):
    """Returns a function that lists the changes since now, as another process would."""
    stored = json.dumps(Tree.of(project).look().snapshot, default=vars)

    def changes():
        snapshot, tree = Snapshot.from_json(json.loads(stored)), Tree.of(project)
        tree.learn(snapshot)
        return tree.look().changes_since(snapshot)

    return changes


@pytest.fixture(params=KINDS)
def kind(request, project):
    lay_out(project.root, request.param)
    return request.param


def test_edits_count_until_they_are_undone(project, kind):
    changes, root = watch(project), project.root
    before = (root / "a.py").read_text()
    write(root, {"a.py": before.upper(), "new/é\n.py": ""})
    (root / "src/b c.py").unlink()
    assert changes() == ["a.py", "new/é\n.py", "src/b c.py"]
    write(root, {**FILES, "a.py": before})
    shutil.rmtree(root / "new")
    assert changes() == []


def test_modes_links_and_settings_count(project, kind):
    write(project.root, {".gitignore": "loopdeck.toml\n"})
    changes = watch(project)
    (project.root / "a.py").chmod(0o755)
    (project.root / "link").symlink_to("nowhere")
    project.settings.write_text("[gates]\n")
    assert changes() == ["a.py", "link", "loopdeck.toml"]


def test_a_touch_a_commit_ignored_files_and_caches_do_not(project, kind):
    changes = watch(project)
    os.utime(project.root / "a.py", (1, 1))
    os.mkfifo(project.root / "pipe")
    noise = [
        *(
            "out/x",
            "web/coverage/tmp/coverage-1.json",
            "src/run.log",
            "src/__pycache__/b.pyc",
            ".coverage",
            ".pytest_cache/v/x",
        ),
        *("node_modules/x/index.js", "coverage/lcov.info", ".loopdeck/loop.json", ".a.py.swp"),
    ]
    write(project.root, dict.fromkeys(noise, "x"))
    assert changes() == []
    if kind == "no git":
        git(project.root, "init", "-q")
    commit(project.root if "repo" not in kind else project.root.parent)
    assert changes() == []


def test_source_in_a_folder_named_like_a_cache_counts(project, kind):
    changes = watch(project)
    write(project.root, {"coverage/report.py": "", "target/arm.c": ""})
    assert changes() == ["coverage/report.py", "target/arm.c"]


def test_a_change_still_counts_once_committed_or_hidden_from_git(project):
    lay_out(project.root, "committed")
    changes = watch(project)
    write(project.root, {"a.py": "other\n"})
    commit(project.root)
    git(project.root, "update-index", "--assume-unchanged", "src/b c.py")
    assert changes() == ["a.py"]
    write(project.root, {"src/b c.py": "hidden\n"})
    assert changes() == ["a.py", "src/b c.py"]


def test_line_ending_conversion_makes_no_change_of_a_commit(project):
    lay_out(project.root, "committed")
    write(project.root, {".gitattributes": "* text\n"})
    (project.root / "a.py").write_bytes(b"one\r\ntwo\r\n")
    changes = watch(project)
    commit(project.root)
    assert changes() == []


def test_submodules_are_followed(project, tmp_path):
    lay_out(project.root, "committed")
    lay_out(library := tmp_path / "library", "committed")
    git(project.root, "submodule", "add", "-q", library, "lib")
    commit(project.root)
    changes = watch(project)
    write(project.root, {"lib/out/x": "", "lib/__pycache__/a.pyc": ""})
    assert changes() == []
    write(project.root, {"lib/a.py": "other"})
    assert changes() == ["lib/a.py"]


def test_with_the_repository_gone_there_is_no_telling(project):
    lay_out(project.root, "committed")
    changes = watch(project)
    shutil.rmtree(project.root / ".git")
    with pytest.raises(Refused, match="repository is gone"):
        changes()


def test_looking_runs_nothing_that_the_repository_names_and_writes_nothing(project):
    write(project.root, {".gitattributes": "*.py filter=a=b\n"})
    lay_out(project.root, "committed")
    trap = f"touch {project.root.parent}/ran; cat"
    for key in ("core.fsmonitor", "filter.a=b.clean", "filter.a=b.process"):
        git(project.root, "config", key, trap)
    git(project.root, "config", "filter.a=b.required", "true")
    write(project.root, {"a.py": "A\n"})
    os.utime(project.root / "src/b c.py", (1, 1))
    index = (project.root / ".git/index").read_bytes()
    checkout = Tree.of(project).look().checkout
    assert (checkout.branch, checkout.dirty) == ("main", 1)
    assert not (project.root.parent / "ran").exists()
    assert (project.root / ".git/index").read_bytes() == index


NAMES = st.sampled_from(["a.py", "src/b c.py", "c.py"])
STEPS = st.lists(
    st.tuples(NAMES, st.sampled_from(["a\n", "b\n", None]))
    | st.sampled_from(["add", "commit", "uncommit", "untrack"]),
    max_size=5,
)


@settings(max_examples=40)
@given(STEPS, STEPS)
def test_whatever_git_does_only_content_counts(before, after):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        lay_out(root, "committed")
        first = git(root, "rev-parse", "HEAD")
        commands = {
            "add": ["add", "-A"],
            "commit": ["commit", "-qam", "x", "--allow-empty"],
            "uncommit": ["reset", "-q", first],
            "untrack": ["rm", "-qf", "--cached", "--ignore-unmatch", "a.py"],
        }

        def take(steps):
            for step in steps:
                if step in commands:
                    git(root, *commands[step])
                elif step[1] is None:
                    (root / step[0]).unlink(missing_ok=True)
                else:
                    write(root, dict([step]))
            return {(str(path.relative_to(root)), path.read_text()) for path in root.rglob("*.py")}

        old, changes = take(before), watch(Project.at(root))
        different = sorted({name for name, _ in old ^ take(after)})
        assert changes() == different
