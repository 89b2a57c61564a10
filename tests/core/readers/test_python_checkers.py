from dataclasses import replace

import pytest

from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.readers.dispatch import read_report
from support.outputs import load_output, run_for_real, write_files


def places(report):
    return [(found.path, found.line, found.code) for found in report.findings]


@pytest.mark.parametrize("case", ["full", "concise", "full-0.6"])
def test_ruff_check(case, tmp_path):
    report = read_report(load_output(f"ruff/{case}", tmp_path))
    assert [place[:2] for place in places(report)[:2]] == [("shop/bad.py", 1)] * 2
    assert places(report)[2:] == [
        ("shop/cart.py", 2, "F811"),
        ("shop/cart.py", 2, "F401"),
        ("shop/cart.py", 6, "F821"),
    ]
    assert report.findings[3].message == "`os` imported but unused"
    assert ("return missing" in report.findings[4].evidence) == (case != "concise")
    assert "Found 5 errors" not in report.findings[4].evidence
    assert not report.complete


@pytest.mark.parametrize(("case", "line"), [("format", 5), ("format-0.6", None)])
def test_ruff_format(case, line, tmp_path):
    assert places(read_report(load_output(f"ruff/{case}", tmp_path))) == [
        ("shop/bad.py", 1, "invalid-syntax"),
        ("shop/cart.py", line, "unformatted"),
    ]


def test_mypy_joins_notes_to_their_error(tmp_path):
    report = read_report(load_output("mypy/plain", tmp_path))
    assert [place[1:] for place in places(report)] == [
        (6, "return-value"),
        (10, "override"),
        (15, "no-redef"),
        (19, "dict-item"),
    ]
    assert "Superclass:" in report.findings[1].evidence
    assert "Revealed" not in report.findings[2].evidence
    assert report.complete


def test_mypy_pretty_differs_only_in_evidence(tmp_path):
    plain, pretty = (read_report(load_output(f"mypy/{c}", tmp_path)) for c in ("plain", "pretty"))
    assert places(pretty) == places(plain)
    assert [f.message for f in pretty.findings] == [f.message for f in plain.findings]
    assert 'return "many"' in pretty.findings[0].evidence


def test_mypy_gives_up_at_a_syntax_error(tmp_path):
    report = read_report(load_output("mypy/syntax", tmp_path))
    assert (places(report)[0], report.complete) == (("shop/bad.py", 1, "syntax"), False)


def test_pyright_warnings_count_only_if_they_fail_the_gate(tmp_path):
    output = load_output("pyright/plain", tmp_path)
    errors = [
        ("shop/cart.py", 6, "reportReturnType"),
        ("shop/cart.py", 10, "reportIncompatibleMethodOverride"),
        ("shop/cart.py", 14, "reportRedeclaration"),
        ("shop/cart.py", 19, "reportAssignmentType"),
    ]
    assert places(read_report(output)) == errors
    strict = read_report(replace(output, command="pyright --warnings"))
    assert places(strict) == [*errors, ("shop/cart.py", 20, "reportUnusedExpression")]


@pytest.mark.parametrize(
    ("case", "number", "last"),
    [
        ("flake8", 6, ("shop/cart.py", 6, "F821")),
        ("pylint", 7, ("shop/cart.py", 1, "W0611")),
        ("maven", 1, ("src/main/java/com/shop/Cart.java", 5, "")),
    ],
)
def test_plain_lines_count_if_their_file_exists(case, number, last, tmp_path):
    output = load_output(f"lines/{case}", tmp_path, Gate.LINT)
    found = places(read_report(output))
    assert (len(found), found[-1]) == (number, last)
    assert places(read_report(replace(output, root=output.scratch))) == [("", None, "")]


@pytest.mark.parametrize(
    ("command", "code"),
    [("ruff check --select F811", "F811"), ("mypy --cache-dir ../cache a.py", "no-redef")],
)
def test_a_real_failure_is_the_same_after_its_lines_shift(command, code, tmp_path):
    reports = []
    for padding in ("", "\n\n"):
        write_files(
            tmp_path, {"sub/a.py": f"{padding}def f() -> None: ...\ndef f() -> None: ...\n"}
        )
        reports.append(read_report(run_for_real(f"cd sub && {command}", tmp_path, tmp_path / "s")))
    assert [places(report) for report in reports] == [[("sub/a.py", n, code)] for n in (2, 4)]
    assert reports[0].findings[0].message == reports[1].findings[0].message
    assert reports[0].complete
