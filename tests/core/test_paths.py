import pytest

from loopdeck.core.live.paths import counts_as_edit, inside, protected, protected_within


@pytest.fixture
def root(tmp_path):
    (tmp_path / "app").mkdir()
    return str(tmp_path / "app")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/src/a.py", "src/a.py"),
        ("/src/../a.py", "a.py"),
        ("/../app/a.py", "a.py"),
        ("/..a", "..a"),
        ("/a\0b", "a\0b"),
        ("", "."),
        ("/..", None),
        ("/../other/a.py", None),
        ("-two/a.py", None),
    ],
)
def test_inside(root, path, expected):
    assert inside(root + path, root) == expected


def test_links_are_followed_on_both_sides(root, tmp_path):
    (tmp_path / "alias").symlink_to(root)
    (tmp_path / "app/out").symlink_to(tmp_path)
    assert inside(f"{tmp_path}/alias/a.py", root) == "a.py"
    assert inside(f"{root}/a.py", f"{tmp_path}/alias") == "a.py"
    assert inside("out/a.py", root) is None
    assert protected(f"{tmp_path}/alias/loopdeck.toml", root)


@pytest.mark.parametrize(
    "path",
    [
        *("a.py", ".", "src", "readme.py", "docs/conf.py", ".gitignore", ".github/ci.yml"),
        *("requirements.txt", "requirements-dev.txt", "requirements/dev.txt", "a/CMakeLists.txt"),
    ],
)
def test_edits(root, path):
    assert counts_as_edit(path, root)


@pytest.mark.parametrize(
    "path",
    ["a.md", "a/B.RST", "README", "LICENSE", "notes.txt", ".git/config", ".loopdeck/x", "../a.py"],
)
def test_no_edits(root, path):
    assert not counts_as_edit(path, root)


@pytest.mark.parametrize(
    "path",
    [
        *("loopdeck.toml", "src/../loopdeck.toml", ".loopdeck", ".loopdeck/runs/loop.json"),
        *(".claude/settings.local.json", ".codex/hooks.json", ".codex/config.toml"),
        ".gemini/settings.json",
    ],
)
def test_protected(root, path):
    assert "only the operator" in protected(f"{root}/{path}", root)


@pytest.mark.parametrize(
    "path",
    [".loopdeck/loop.json", "a/loopdeck.toml", "../loopdeck.toml", ".loopdeck2", ".claude/a.md"],
)
def test_not_protected(root, path):
    assert protected(f"{root}/{path}", root) == ""


def test_settings_that_are_a_link_stay_protected(root, tmp_path):
    (tmp_path / "app/loopdeck.toml").symlink_to(tmp_path / "dotfile")
    assert protected("loopdeck.toml", root)


def test_a_folder_may_go_unless_it_holds_something_protected(root, tmp_path):
    (tmp_path / "app/.codex").mkdir()
    assert not protected_within(".codex", root)
    (tmp_path / "app/.codex/hooks.json").touch()
    assert protected_within(".codex", root)
    assert protected_within("..", root)
