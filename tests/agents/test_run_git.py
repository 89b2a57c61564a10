import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from loopdeck.agents.run.git import Collided, Rejected, Repository, landing
from loopdeck.agents.run.git.checkout import Checkout
from loopdeck.core.errors import Refused
from loopdeck.core.live.disk import WORKTREES
from loopdeck.core.project import Project
from support.git import commit, git, write

LINES = "".join(f"{number}\n" for number in range(20))
both_ways = pytest.mark.parametrize("apart", [False, True], ids=["main", "apart"])


@pytest.fixture(autouse=True)
def no_user_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_") or name == "EMAIL"]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", os.devnull)


@pytest.fixture
def root(project):
    git(project.root, "init", "-qb", "main")
    git(project.root, "config", "user.name", "Ada")
    git(project.root, "config", "user.email", "ada@example.invalid")
    write(project.root, {"a.txt": LINES, "b.txt": "b\n", ".gitignore": ".env\nprivate/\n"})
    commit(project.root)
    return project.root


@pytest.fixture
def repository(root):
    return started(root)


def started(root, loop_id="loop", title="Add login"):
    repository = Repository(Project.at(root))
    repository.check()
    repository.open(loop_id, title)
    return repository


def worked(repository, files, *, apart, key="task T1"):
    bench = repository.bench(key, apart=apart)
    write(bench.folder, files)
    return bench


def status(root):
    return sorted(line.strip() for line in git(root, "status", "-s", "-uall").splitlines())


def hook(root, script, name="pre-commit"):
    write(root, {f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (root / ".git/hooks" / name).chmod(0o755)


@both_ways
def test_a_bench_makes_one_commit(root, repository, apart):
    bench = worked(repository, {"a.txt": "new\n", "src/c.py": "c\n"}, apart=apart)
    write(bench.folder, {"src/__pycache__/c.pyc": ""})
    (bench.folder / "b.txt").unlink()
    made = bench.commit("# Do it\n\n$(because)")
    assert made == repository.head() == repository.commit_of("task T1")
    assert git(root, "log", "-1", "--format=%P %an %s") == f"{repository.base} Ada # Do it"
    assert repository.changed_files() == ["a.txt", "b.txt", "src/c.py"]
    assert repository.tree() == git(root, "rev-parse", "HEAD^{tree}")
    assert repository.commit_of("task T") is None
    assert git(root, "rev-parse", "main") == repository.base
    assert status(root) == ([] if apart else ["?? src/__pycache__/c.pyc"])
    assert repository.unfinished() == []
    assert not (root / WORKTREES).exists()
    assert len(git(root, "worktree", "list").splitlines()) == 1
    with pytest.raises(Refused, match="already"):
        bench.set_aside()


@both_ways
def test_no_change_makes_no_commit_and_no_side_branch(root, repository, apart):
    assert repository.bench("one", apart=apart).commit("Nothing") is None
    assert repository.bench("two", apart=apart).set_aside() is None
    assert repository.head() == repository.base
    assert git(root, "branch", "--format=%(refname:short)").split() == [repository.branch, "main"]


def test_check_refuses_what_is_not_a_repository_with_a_commit(project):
    with pytest.raises(Refused, match="git init"):
        Repository(project).check()
    git(project.root, "init", "-q")
    with pytest.raises(Refused, match="first commit"):
        Repository(project).check()
    assert not project.store.exists()


@pytest.mark.parametrize("staged", [False, True])
def test_check_refuses_uncommitted_changes(root, staged):
    write(root, {"b.txt": "mine\n", "notes": ""})
    if staged:
        git(root, "add", "b.txt")
    with pytest.raises(Refused, match=r"changes to b\.txt\.\nCommit or stash"):
        started(root)


def test_check_refuses_a_merge_under_way(root):
    git(root, "switch", "-qc", "other")
    commit(root)
    git(root, "switch", "-q", "main")
    git(root, "merge", "--no-ff", "--no-commit", "other")
    with pytest.raises(Refused, match="git merge --abort"):
        started(root)


def test_check_refuses_a_project_that_the_repository_ignores(root):
    write(root, {"private/app/a.py": ""})
    with pytest.raises(Refused, match="ignores it"):
        started(root / "private/app")


def test_each_loop_has_its_own_branch_and_goes_back_to_it(root):
    assert started(root, "first").branch == "loopdeck/add-login"
    assert started(root, "second", "").branch == "loopdeck/work"
    third = started(root, "third", "Ådd  login!..")
    assert third.branch == "loopdeck/add-login-2"
    made = worked(third, {"c": ""}, apart=False).commit("C")
    git(root, "switch", "-q", "main")
    again = started(root, "third")
    assert (again.branch, again.base, again.head()) == (third.branch, third.base, made)
    assert started(root, "fourth").commit_of("task T1") is None


def test_a_branch_called_loopdeck_is_not_in_the_way(root):
    git(root, "branch", "loopdeck")
    assert started(root).branch == "loopdeck-add-login"


def test_a_deleted_branch_is_begun_again(root, repository):
    git(root, "switch", "-q", "main")
    git(root, "branch", "-D", repository.branch)
    assert started(root).branch == git(root, "branch", "--show-current") == repository.branch


def test_a_damaged_record_is_named(root, repository):
    write(root, {".loopdeck/branch.json": "[]"})
    with pytest.raises(Refused, match=r"branch\.json is damaged"):
        started(root)


@pytest.mark.parametrize("ending", ["commit", "set_aside"])
@pytest.mark.parametrize("agent", ["edits", "adds", "commits"])
def test_the_users_files_are_left_alone(root, repository, agent, ending):
    mine = {".env": "secret", "private/deep/key": "key", "src/notes.md": "notes"}
    write(root, mine)
    bench = worked(repository, {".gitignore": "", "src/c.py": "c", "x.pyc": ""}, apart=False)
    if agent == "adds":
        git(root, "add", "-A")
    elif agent == "commits":
        commit(root)
        commit(root)
    made = bench.commit("Work") if ending == "commit" else bench.set_aside()
    assert git(root, "diff", "--name-only", "main", made).split() == [".gitignore", "src/c.py"]
    assert git(root, "rev-parse", f"{made}^") == repository.base
    assert {name: (root / name).read_text() for name in mine} == mine
    assert git(root, "status", "-s", "-uno") == ""
    assert (root / "src/c.py").exists() == (ending == "commit")
    assert (repository.head() == repository.base) == (ending == "set_aside")


@both_ways
@pytest.mark.parametrize("ending", ["commit", "set_aside"])
def test_odd_names_and_files_that_become_folders(root, apart, ending):
    write(root, {"folder/inner": "i", "linked/inner": "i"})
    commit(root)
    repository = started(root)
    write(root, {"mine": ""})
    bench = repository.bench("../*\n\udcff", apart=apart)
    for gone in ("b.txt", "folder/inner", "linked/inner"):
        (bench.folder / gone).unlink()
    (bench.folder / "folder").rmdir()
    (bench.folder / "linked").rmdir()
    (bench.folder / "linked").symlink_to("b.txt")
    names = ["*", "-n", ":(top)x", "b.txt/inner", "folder", "new\nline", "é ü"]
    write(bench.folder, dict.fromkeys(names, "x"))
    made = bench.commit("\0\udcff") if ending == "commit" else bench.set_aside()
    found = git(root, "ls-tree", "-rz", "--name-only", made).strip("\0").split("\0")
    assert sorted(found) == sorted([*names, ".gitignore", "a.txt", "linked"])
    assert status(root) == ["?? mine"]


def test_a_worktrees_own_commits_are_folded(root, repository):
    bench = worked(repository, {"c": "c"}, apart=True)
    commit(bench.folder)
    write(bench.folder, {"d": "d"})
    bench.commit("Both")
    assert git(root, "rev-list", "--count", "main..") == "1"
    assert repository.changed_files() == ["c", "d"]


def test_a_worktree_without_its_link_still_gives_its_work(root, repository):
    bench = worked(repository, {"c": "c"}, apart=True)
    (bench.folder / ".git").unlink()
    bench.commit("C")
    assert repository.changed_files() == ["c"]
    assert len(git(root, "worktree", "list").splitlines()) == 1


@pytest.mark.parametrize(
    ("mine", "new"),
    [("notes", "notes"), (".env", ".env"), (".env", ".env/x"), ("private/key", "private")],
)
def test_a_worktrees_file_never_lands_on_the_users(root, repository, mine, new):
    write(root, {mine: "mine"})
    bench = worked(repository, {".gitignore": "", new: "agent"}, apart=True)
    with pytest.raises(Refused, match=f"your uncommitted {mine}"):
        bench.commit("Work")
    assert (root / mine).read_text() == "mine"
    assert git(root, "status", "-s", "-uno") == ""
    assert git(root, "show", f"{bench.set_aside()}:{new}") == "agent"


def test_the_users_edits_are_neither_lost_nor_committed(root, repository):
    first = worked(repository, {"c": "c"}, apart=True)
    second = worked(repository, {"b.txt": "agent"}, apart=True, key="task T2")
    write(root, {"a.txt": "staged", "b.txt": "unstaged"})
    git(root, "add", "a.txt")
    first.commit("C")
    with pytest.raises(Refused, match=r"b\.txt"):
        second.commit("B")
    worked(repository, {"d": "d"}, apart=False, key="fix 1").commit("D")
    third = worked(repository, {"b.txt": "unstaged and agent"}, apart=False, key="fix 2")
    with pytest.raises(Refused, match="on top of your uncommitted edits"):
        third.commit("B")
    third.set_aside()
    assert repository.changed_files() == ["c", "d"]
    assert git(root, "diff", "--cached", "--name-only") == "a.txt"
    assert [(root / name).read_text() for name in ("a.txt", "b.txt")] == ["staged", "unstaged"]


@both_ways
def test_a_switched_branch_is_refused(root, repository, apart):
    bench = worked(repository, {"c": "c"}, apart=apart)
    git(root, "switch", "-q", "main")
    with pytest.raises(Refused, match="git switch loopdeck/add-login"):
        bench.commit("C")
    assert git(root, "rev-parse", "main") == repository.base


def test_there_is_one_bench_in_the_main_checkout_and_worktrees_merge_around_it(root, repository):
    in_main = worked(repository, {"c": "c"}, apart=False)
    commit(root)
    with pytest.raises(Refused, match="task T1"):
        repository.bench("task T2", apart=False)
    worked(repository, {"d": "d"}, apart=True, key="task T2").commit("D")
    assert repository.changed_files() == ["d"]
    assert git(root, "show", "--name-only", "--format=", in_main.commit("C")) == "c"
    assert status(root) == []


@pytest.mark.parametrize("old_git", [False, True])
def test_a_conflict_keeps_the_work(root, repository, monkeypatch, old_git):
    if old_git:
        attempt = Checkout.attempt

        def without_merge_tree(self, *arguments, **options):
            unknown = ["--unknown"] * (arguments[0] == "merge-tree")
            return attempt(self, arguments[0], *unknown, *arguments[1:], **options)

        monkeypatch.setattr(Checkout, "attempt", without_merge_tree)
    first = worked(repository, {"b.txt": "one"}, apart=True)
    second = worked(repository, {"b.txt": "two", "c": ""}, apart=True, key="task T2")
    third = worked(repository, {"d": ""}, apart=True, key="task T3")
    first.commit("One")
    with pytest.raises(Collided) as caught:
        second.commit("Two")
    third.commit("Three")
    assert caught.value.files == ["b.txt"]
    assert git(root, "show", f"{caught.value.kept}:b.txt") == "two"
    assert repository.changed_files() == ["b.txt", "d"]
    assert status(root) == repository.unfinished() == []


def test_edits_to_different_lines_merge(root, repository):
    first = worked(repository, {"a.txt": "top\n" + LINES}, apart=True)
    second = worked(repository, {"a.txt": LINES + "end\n"}, apart=True, key="task t1")
    first.commit("Top")
    second.commit("End")
    assert (root / "a.txt").read_text() == f"top\n{LINES}end\n"


def test_threads_make_a_straight_history(root, repository):
    def work(number):
        return worked(repository, {f"f{number}": "x"}, apart=True, key=f"T{number}").commit("Work")

    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(work, range(8)))
    assert sorted(git(root, "rev-list", "--first-parent", "main..").split()) == sorted(made)
    assert len(repository.changed_files()) == 8
    assert status(root) == []
    assert not (root / WORKTREES).exists()


@both_ways
def test_a_hook_that_refuses_leaves_the_bench_open(root, repository, apart):
    hook(root, "read -r line; if grep -q bad c; then echo 'c is bad'; exit 3; fi")
    bench = worked(repository, {"c": "bad", "b.txt": "new"}, apart=apart)
    with pytest.raises(Rejected) as caught:
        bench.commit("C")
    assert caught.value.output == "c is bad"
    assert status(root) == ([] if apart else ["?? c", "M b.txt"])
    write(bench.folder, {"c": "good"})
    repository.bench("task T1", apart=not apart).commit("C")
    assert repository.changed_files() == ["b.txt", "c"]


@both_ways
@pytest.mark.parametrize("then", ["exit 1", "exit 0", "git add c"])
def test_what_a_formatter_rewrites_is_committed(root, repository, apart, then):
    hook(root, f"grep -q neat c || {{ echo neat > c; {then}; }}")
    worked(repository, {"c": "messy"}, apart=apart).commit("C")
    assert git(root, "show", "HEAD:c") == "neat"
    assert git(root, "rev-list", "--count", "main..") == "1"
    assert status(root) == []


@both_ways
def test_a_hook_cannot_add_the_users_files(root, repository, apart):
    hook(root, "echo made > generated; git add -A")
    write(root, {"notes": "mine", "b.txt": "mine"})
    worked(repository, {"c": "c"}, apart=apart).commit("C")
    assert repository.changed_files() == ["c", "generated"]
    assert status(root) == ["?? notes", "M b.txt"]


def is_running(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def hang(root, name="pre-commit"):
    hook(root, "sleep 600 & echo $! > .git/new; mv .git/new .git/pid; wait", name)
    return root / ".git/pid"


def test_a_hook_that_hangs_is_ended(root, repository, monkeypatch):
    monkeypatch.setattr(landing, "HOOK_TIMEOUT", 2)
    pid_file = hang(root)
    with pytest.raises(Rejected, match="ended after"):
        worked(repository, {"c": "c"}, apart=True).commit("C")
    assert not is_running(pid_file)
    assert status(root) == []


def test_cancel_ends_a_hook(root, repository):
    pid_file = hang(root)
    with ThreadPoolExecutor() as pool:
        committing = pool.submit(worked(repository, {"c": "c"}, apart=True).commit, "C")
        wait_for(pid_file.exists)
        repository.cancel()
        assert isinstance(committing.exception(), Refused)
    assert not is_running(pid_file)
    assert [bench.key for bench in repository.unfinished()] == ["task T1"]


@both_ways
@pytest.mark.parametrize("moment", ["pre-commit", "post-commit"])
def test_kill_9_during_a_hook(root, apart, moment):
    pid_file = hang(root, moment)
    script = f"""
from pathlib import Path
from loopdeck.agents.run.git import Repository
from loopdeck.core.project import Project
repository = Repository(Project.at(Path.cwd()))
repository.open("loop", "")
bench = repository.bench("T1", apart={apart})
for name in ("b.txt", "c"):
    (bench.folder / name).write_text("new")
bench.commit("Work")
"""
    with subprocess.Popen([sys.executable, "-c", script], cwd=root) as run:
        try:
            wait_for(pid_file.exists)
        finally:
            run.send_signal(signal.SIGKILL)
    wait_for(lambda: not is_running(pid_file))
    (root / ".git/hooks" / moment).unlink()
    (root / ".loopdeck/branch.pulse").touch()
    repository = started(root)
    assert bool(repository.commit_of("T1")) == (moment == "post-commit")
    for bench in repository.unfinished():
        bench.commit("Work")
    assert git(root, "rev-list", "--count", "main..") == "1"
    assert repository.changed_files() == ["b.txt", "c"]
    assert status(root) == []


class Died(BaseException):
    """Like `kill -9`, it passes every handler that would tidy up."""


@both_ways
def test_dying_before_any_git_call_loses_nothing(root, apart, monkeypatch):
    attempt, calls_left = Checkout.attempt, [0]

    def mortal(self, *arguments, **options):
        calls_left[0] -= 1
        if calls_left[0] == 0:
            raise Died
        return attempt(self, *arguments, **options)

    def run(key):
        repository = started(root, key)
        if not repository.commit_of(key):
            bench = repository.bench(key, apart=apart)
            if key not in done:
                write(bench.folder, {key: "", "b.txt": key})
                done.add(key)
            bench.commit("Work")
        return repository

    monkeypatch.setattr(Checkout, "attempt", mortal)
    write(root, {"notes": "mine"})
    done = set()
    for calls in range(1, 100):
        calls_left[0], key = calls, f"k{calls}"
        try:
            run(key)
            break
        except Died:
            repository = run(key)
        assert repository.changed_files() == ["b.txt", key]
        assert git(root, "rev-list", "--count", f"{repository.base}..") == "1"
        assert status(root) == ["?? notes"]
        assert repository.unfinished() == []
        assert not (root / WORKTREES).exists()
    assert 10 < calls < 40  # which also keeps a bench cheap


def long_silent(root):
    os.utime(root / ".loopdeck/branch.pulse", (time.time() - 60,) * 2)


def test_files_that_appear_after_an_interruption_are_the_users(root, repository):
    worked(repository, {"b.txt": "agent"}, apart=False)
    long_silent(root)
    write(root, {"notes": "mine"})
    resumed = Repository(Project.at(root))
    resumed.pulse()
    resumed.check()
    resumed.open("loop", "")
    resumed.bench("task T1", apart=True).commit("Work")
    assert resumed.changed_files() == ["b.txt"]
    assert status(root) == ["?? notes"]


def test_the_users_commit_after_an_interruption_is_not_folded(root, repository):
    worked(repository, {"b.txt": "agent"}, apart=False)
    long_silent(root)
    theirs = commit(root)
    assert worked(started(root), {"c": ""}, apart=False).commit("C")
    assert git(root, "rev-parse", "HEAD^") == theirs


def test_an_earlier_loops_benches_are_set_aside(root, repository):
    worked(repository, {"b.txt": "one"}, apart=False)
    worked(repository, {"b.txt": "two"}, apart=True, key="task T2")
    later = started(root, "later")
    assert [git(root, "show", f"{kept}:b.txt") for kept in later.leftovers] == ["one", "two"]
    assert status(root) == later.unfinished() == []


@both_ways
def test_a_subfolder_of_a_linked_worktree(root, tmp_path, monkeypatch, apart):
    write(root, {".cache/app/a.py": ""})
    commit(root)
    linked = tmp_path / "linked"
    git(root, "worktree", "add", "-q", "-b", "side", linked)
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(root / ".git"))
        patch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
        repository = started(linked / ".cache/app")
        bench = worked(repository, {"new.py": "", "../../b.txt": "new"}, apart=apart)
        assert (bench.folder / "a.py").exists()
        bench.commit("Work")
    assert repository.changed_files() == ["../../b.txt", "new.py"]
    assert git(root, "branch", "--show-current") == "main"
    assert status(root) == status(linked) == []


def test_the_identity_falls_back(root):
    git(root, "config", "--remove-section", "user")
    git(root, "config", "user.useConfigOnly", "true")
    repository = started(root)
    kept = worked(repository, {"c": ""}, apart=True).set_aside()
    made = worked(repository, {"c": ""}, apart=True).commit("C")
    for name in (kept, made):
        assert git(root, "log", "-1", "--format=%an %ce", name) == "loopdeck loopdeck@localhost"


def test_a_failure_of_git_itself_is_refused(root, repository):
    git(root, "config", "commit.gpgsign", "true")
    git(root, "config", "gpg.program", "false")
    with pytest.raises(Refused, match="gpg failed"):
        worked(repository, {"c": ""}, apart=True).commit("C")
    assert status(root) == []


def test_the_diff_is_gits_own_and_is_cut(root, repository):
    git(root, "config", "diff.external", "false")
    git(root, "config", "diff.shout.textconv", "false")
    worked(repository, {"c": LINES, ".gitattributes": "* diff=shout"}, apart=False).commit("C")
    whole = repository.diff(repository.base, 10_000)
    assert "2 files changed" in whole
    assert whole.endswith("+19")
    assert repository.diff(repository.base, 50).startswith(f"{whole[:50]}\n[Cut here: ")
