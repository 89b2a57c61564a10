import pytest

from loopdeck.core.loop.location import Location


@pytest.mark.parametrize(
    "written", ["a/b.py:3", "a\\b.py:3:7", "a/b.py(3,7)", "a/b.py#L3-L9", " a/b.py, line 3"]
)
def test_spellings_of_a_line(written):
    assert Location.parse(written) == Location("a/b.py", 3)


def test_a_test_s_name_is_no_part_of_its_file():
    assert Location.parse("tests/a.py::test_b") == Location("tests/a.py")


def test_the_excerpt_surrounds_the_line(project):
    (project.root / "a.py").write_text("one\ntwo\nthree\nfour\n")
    assert Location("a.py", 1).excerpt(project.root, 1) == [(1, "one"), (2, "two")]


@pytest.mark.parametrize("path", ["../outside.py", "link.py", "missing.py", ".", "a\0b"])
def test_only_a_file_of_the_project_is_shown(project, path):
    outside = project.root.parent / "outside.py"
    outside.write_text("private\n")
    (project.root / "link.py").symlink_to(outside)
    assert Location(path, 1).excerpt(project.root) == []
