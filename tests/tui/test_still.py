import json
import os
import re
import subprocess
import sys
from html import unescape
from pathlib import Path

import pytest

from loopdeck import LoopError
from loopdeck.testing import still_picture
from support.commands import STATES, example, execute

MANUAL = Path(__file__).parents[2] / "docs" / "ci.md"


def words(picture):
    return unescape(re.sub(r"<[^>]*>", "", picture)).replace("\xa0", " ")


@pytest.mark.parametrize("updated_at", ["2025-03-01T09:30:00", None], ids=["zoneless", "undated"])
def test_the_manuals_example_gives_the_same_pictures_anywhere(tmp_path, updated_at):
    first = tmp_path / "first"
    state = Path("tests/states/review.json")
    (first / state).parent.mkdir(parents=True)
    (first / state).write_text(json.dumps(example("revalidating") | {"updated_at": updated_at}))
    code = re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    (first / "tests/test_dashboard.py").write_text(code)
    scratch = tmp_path / "tmp"
    scratch.mkdir()

    def run_tests(root, mtime, *options, **environment):
        os.utime(root / state, (mtime, mtime))
        done = subprocess.run(
            [sys.executable, "-B", "-m", "pytest", *options],
            cwd=root,
            env={"PATH": os.environ["PATH"], "HOME": str(root), "TMPDIR": scratch, **environment},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert os.listdir((root / state).parent) == ["review.json"]
        assert not list(scratch.glob("loopdeck-*"))
        return done.stdout

    run_tests(first, 10**9, "--snapshot-update", TZ="AAA+8", LANG="C.UTF-8", COLORTERM="truecolor")
    pictures = {path.stem: words(path.read_text()) for path in first.rglob("__snapshots__/*/*")}
    assert example("revalidating")["task"] in pictures["test_dashboard"]
    assert "Evidence" in pictures["test_first_issue"]

    second = first.rename(tmp_path / "second")
    subprocess.run(["git", "init", "-q", second], check=True)
    (second / "loopdeck.toml").write_text("gates.tests = 'make check'")
    (config := second / ".config/loopdeck").mkdir(parents=True)
    (config / "config.toml").write_text("theme = 'light'\nascii = true\n[keys]\nquit = 'z'")
    elsewhere = {"TZ": "BBB-5:45", "NO_COLOR": "1", "LC_ALL": "C", "TERM": "linux"}
    assert "2 snapshots passed" in run_tests(second, 17 * 10**8, **elsewhere)


@pytest.mark.parametrize("path", sorted(STATES.glob("*.json")), ids=lambda path: path.stem)
def test_a_picture_without_pytest(path):
    picture = still_picture(path)
    assert example(path.stem)["task"] in words(picture)
    assert picture == still_picture(path)


@pytest.mark.parametrize(
    ("updated_at", "shown"),
    [("2025-03-01T09:30:00", "09:30"), ("2025-03-01T09:30:00+02:00", "07:30"), ("soon", "12:00")],
)
def test_the_activity_is_dated_by_the_state(tmp_path, updated_at, shown):
    (path := tmp_path / "a.json").write_text(json.dumps({"task": "a", "updated_at": updated_at}))
    assert shown in words(still_picture(path))


def test_the_command_saves_the_same_picture(tmp_path):
    state = STATES / "revalidating.json"
    environment = {**os.environ, "TZ": "BBB-5:45", "NO_COLOR": "1"}
    result = execute(tmp_path, "-C", state, "screenshot", "a.svg", "--still", env=environment)
    assert result.status == 0, result.err
    assert (tmp_path / "a.svg").read_text("utf-8") == still_picture(state)


def test_a_file_that_cannot_be_shown_is_an_error(tmp_path):
    with pytest.raises(LoopError, match=r"no state file at .*a\.json"):
        still_picture(tmp_path / "a.json")
    (tmp_path / "a.json").write_text('{"phase": "soon"}')
    with pytest.raises(LoopError, match=r"a\.json cannot be read: phase should be"):
        still_picture(tmp_path / "a.json")


def test_it_claims_nothing_about_settings_that_it_cannot_see():
    shown = words(still_picture(STATES / "revalidating.json"))
    assert "loopdeck.toml" not in shown
    assert "not set up" not in shown
