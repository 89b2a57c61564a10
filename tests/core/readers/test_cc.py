import shutil

import pytest

from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.readers.dispatch import read_report
from support.outputs import run_for_real, write_files
from support.reports import placed, report_of


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        (
            "gcc-make",
            [
                ("lib/cart.c", 2, "unused variable 'idle'"),
                ("lib/cart.c", 4, "'missing' undeclared (first use in this function)"),
            ],
        ),
        ("clang-make", [("lib/cart.c", 4, "use of undeclared identifier 'missing'")]),
        ("fatal", [("inc.c", 1, "nope.h: No such file or directory")]),
        ("no-file", [("", 0, "nope.c: No such file or directory")]),
        ("template", [("t.cpp", 3, "no match for 'operator-' (operand type is 'const A')")]),
        ("link", [("main.c", 2, "undefined reference to 'total'")]),
        (
            "link-bare",
            [
                ("dup.c", 0, "multiple definition of 'main'"),
                ("main.c", 0, "undefined reference to 'total'"),
            ],
        ),
        ("link-library", [("", 0, "cannot find -lnope: No such file or directory")]),
        ("lld", [("main.c", 2, "undefined symbol: total")]),
    ],
)
def test_errors_and_no_warnings(case, expected, tmp_path):
    assert placed(report_of(f"cc/{case}", tmp_path, Gate.BUILD)) == expected


def test_a_warning_made_an_error_has_its_flag_as_the_code(tmp_path):
    assert [f.code for f in report_of("cc/gcc-make", tmp_path).findings] == [
        "",
        "-Wunused-variable",
    ]


@pytest.mark.parametrize(
    ("case", "complete"), [("template", True), ("fatal", False), ("gcc-make", False)]
)
def test_a_fatal_error_and_make_giving_up_are_incomplete(case, complete, tmp_path):
    assert report_of(f"cc/{case}", tmp_path, Gate.BUILD).complete is complete


@pytest.mark.skipif(not (shutil.which("make") and shutil.which("gcc")), reason="needs make and gcc")
def test_a_real_make_through_two_folders_with_one_file_name(tmp_path):
    root = tmp_path / "my shop"
    recipe = "all:\n\tgcc -c main.c\n"
    write_files(
        root,
        {
            "Makefile": "all: a b\n.PHONY: a b\na b:\n\t$(MAKE) -C $@\n",
            "a/Makefile": recipe,
            "a/main.c": "int a = first;\n",
            "b/Makefile": recipe,
            "b/main.c": "\nint b = second;\n",
        },
    )
    report = read_report(run_for_real("make -k", root, tmp_path / "scratch", gate=Gate.BUILD))
    assert [(f.path, f.line) for f in report.findings] == [("a/main.c", 1), ("b/main.c", 2)]
    assert "second" in report.findings[1].message
