import os
import pty
import re
import subprocess

import pytest

from loopdeck.core.history.patch import MOST_BYTES
from support import proving
from support.commands import EXECUTABLE, call, execute, read_file, snapshot, succeed, write_file
from support.git import commit, git, write


@pytest.fixture
def root(project):
    git(project.root, "init", "-qb", "main")
    write(project.root, {"a.txt": "a\n", "b.txt": "b\n", "dirty.txt": "clean\n"})
    commit(project.root)
    write(project.root, {"dirty.txt": "mine\n", "notes.txt": "mine\n"})
    succeed(project, "init", "Work")
    return project.root


def diff(project, *arguments):
    result = execute(project.root, "diff", *arguments)
    assert result.status == 0, result.err
    return result.out


def files_in(text):
    return re.findall(r"^diff --git a/(.*) b/", text, re.MULTILINE)


def set_task(project, **fields):
    write_file(project, read_file(project) | {"tasks": [{"id": "T1", **fields}], "batches": []})


def test_the_loops_diff_has_its_own_work_and_applies(project, root, tmp_path):
    assert "No changes." in diff(project)
    write(root, {"a.txt": "committed\n"})
    git(root, "commit", "-qm", "work", "a.txt")
    new = {"new dir/é.txt": "x\n\ny", 'odd"\n*.txt': "odd\n", "empty": "", "[ab].txt": "z\n"}
    write(root, new)
    (root / "b.txt").unlink()
    (root / "link").symlink_to("notes.txt")
    (tmp_path / "patch").write_text(text := diff(project))
    assert "mine" not in text
    git(tmp_path, "clone", "-q", root, copy := tmp_path / "copy")
    git(copy, "checkout", "-q", "HEAD^")
    git(copy, "apply", tmp_path / "patch")
    assert {name: (copy / name).read_text() for name in new} == new
    assert (copy / "a.txt").read_text() == "committed\n"
    assert os.readlink(copy / "link") == "notes.txt"
    assert not (copy / "b.txt").exists()


def test_what_was_there_before_and_changed_since_is_named(project, root):
    write(root, {"dirty.txt": "mine\nmore\n", "notes.txt": "secret\n"})
    text = diff(project)
    assert files_in(text) == ["dirty.txt"]
    assert "from before the loop too: dirty.txt" in text
    assert "untracked from before: notes.txt" in text


def test_accepting_alerts_does_not_move_the_beginning(project):
    git(project.root, "init", "-q")
    proving.begin(project, tests="true")
    commit(project.root)
    succeed(project, "init", "Again")
    (project.root / "test_calc.py").unlink()
    succeed(project, "accept")
    assert files_in(diff(project)) == ["test_calc.py"]


def test_a_task_shows_its_commit_or_else_its_files(project, root):
    write(root, {"a.txt": "one\n"})
    git(root, "commit", "-qm", "work", "a.txt")
    write(root, {"src/new.py": "two\n", "b.txt": "three\n"})
    set_task(project, commit_hash=git(root, "rev-parse", "--short", "HEAD"))
    assert files_in(diff(project, "T1")) == ["a.txt"]
    set_task(project, touches_files=["src/"])
    assert files_in(text := diff(project, "T1")) == ["src/new.py"]
    assert "T1 has no commit" in text
    assert "no task 'T9'" in call(project, "diff", "T9").err


@pytest.mark.parametrize("name", ["--output=written", "HEAD", ":/work", "deadbeef", "a\0b"])
def test_a_commit_hash_is_only_ever_a_hash(project, root, name):
    set_task(project, commit_hash=name)
    assert "is no commit here" in call(project, "diff", "T1").err
    assert not (root / "written").exists()


def test_nothing_is_written_or_run(project, root, tmp_path):
    write(root, {".gitattributes": "* filter=own diff=own\n", "a.txt": "one\n"})
    set_task(project, commit_hash=commit(root))
    write(root, {"b.txt": "two\n", "new.txt": "three\n"})
    os.utime(root / "a.txt", (1, 1))
    keys = "filter.own.clean filter.own.smudge diff.own.textconv diff.own.command diff.external"
    for key in (*keys.split(), "core.fsmonitor", "core.pager"):
        git(root, "config", key, f"touch {tmp_path}/ran; cat")
    before = snapshot(tmp_path)
    assert "+two" in diff(project)
    assert "+one" in diff(project, "T1")
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize("name", ["a.txt", "new.txt"])
def test_a_huge_diff_is_cut_at_a_line_and_says_so(project, root, name):
    write(root, {name: "a line of text\n" * 400_000})
    text = diff(project)
    assert "# Cut at 2 MB" in text
    assert text.endswith("+a line of text\n")
    assert len(text) < MOST_BYTES + 500


def test_an_archived_loop_ends_at_its_last_commit(project, root):
    write(root, {"a.txt": "one\n"})
    commit(root)  # with the user's own files
    succeed(project, "init", "Later")
    write(root, {"b.txt": "later\n"})
    commit(root)
    assert files_in(diff(project, "--loop", "work")) == ["a.txt"]


def test_a_project_inside_a_repository_without_commits(project):
    git(project.root.parent, "init", "-q")
    succeed(project, "init", "Work")
    write(project.root, {"staged.txt": "1\n", "new.txt": "2\n", "../outside.txt": "3\n"})
    git(project.root, "add", "staged.txt", "../outside.txt")
    assert files_in(diff(project)) == ["staged.txt", "new.txt"]


def test_without_git_it_says_why(project):
    succeed(project, "init", "Work")
    result = call(project, "diff")
    assert (result.status, "needs git" in result.err) == (1, True)


def test_a_terminal_gets_no_control_characters(root):
    write(root, {"a.txt": "\x1b]0;title\x07 \x9b2J\rover\n"})
    ours, theirs = pty.openpty()
    environment = os.environ | {"NO_COLOR": "1"}
    subprocess.run([EXECUTABLE, "diff"], cwd=root, stdout=theirs, env=environment, check=True)
    shown = os.read(ours, 4096).decode()
    os.close(ours), os.close(theirs)
    assert "]0;title" in shown
    assert shown.replace("\r\n", "").isprintable()
