import shutil

import pytest

from loopdeck.core.verify.evidence import TestHistory
from loopdeck.core.verify.outcomes import follow_tests
from loopdeck.core.verify.readers.dispatch import read_report
from loopdeck.core.verify.report import Counts
from support.outputs import run_for_real, write_files
from support.reports import outcomes, placed, report_of


@pytest.mark.parametrize("case", ["tap-18", "tap-20", "spec-18", "spec-20", "spec-26"])
def test_every_version_and_reporter_says_the_same(case, tmp_path):
    report = report_of(f"node/{case}", tmp_path)
    assert outcomes(report) == {
        "cart": "failed",
        "cart > is empty #1": "passed",
        "cart > adds up": "failed",
        "cart > takes null": "failed",
        "cart > discounts": "skipped",
        "cart > taxes": "skipped",
        "parent": "failed",
        "parent > child": "failed",
    }
    assert placed(report) == [
        ("src/cart.js", 2, "TypeError: Cannot read properties of null (reading 'length')"),
        ("test/broken.test.js", 1, "Error: Cannot find module './missing'"),
        ("test/cart.test.js", 6, "AssertionError: Expected values to be strictly equal: 2 !== 3"),
        ("test/cart.test.js", 12, "AssertionError: it's wrong"),
    ]
    assert report.counts == Counts(passed=1, failed=4, skipped=2)
    assert not report.complete


@pytest.mark.parametrize("case", ["suites-tap", "suites-spec-18", "suites-spec-26"])
def test_a_failing_hook_is_blamed_and_the_tests_that_it_cancels_are_not(case, tmp_path):
    report = report_of(f"node/{case}", tmp_path)
    assert [(found.test, found.line) for found in report.findings] == [("db", 2), ("throws", 5)]
    assert not report.complete


@pytest.mark.parametrize("case", ["no-tests", "empty-file"])
def test_no_tests_is_a_count_of_zero(case, tmp_path):
    assert report_of(f"node/{case}", tmp_path).counts == Counts()


def test_only_skips_the_others(tmp_path):
    assert outcomes(report_of("node/only", tmp_path)) == {"chosen": "passed", "left out": "skipped"}


def test_a_syntax_error_has_its_line(tmp_path):
    assert placed(report_of("node/syntax-error", tmp_path)) == [
        ("s.test.js", 2, "SyntaxError: Unexpected token '='")
    ]


def test_namesakes_are_numbered_if_the_sources_do_not_tell_their_files(tmp_path):
    assert outcomes(report_of("node/namesakes", tmp_path)) == {
        "works": "failed",
        "works #2": "passed",
    }


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
@pytest.mark.parametrize("reporter", ["tap", "spec"])
def test_a_real_run_from_red_to_green(reporter, tmp_path):
    root = tmp_path / "my shop"
    write_files(
        root,
        {
            "cart.mjs": "\nexport const size = (items) => items.length;\n",
            "empty.test.mjs": "",
            "cart.test.mjs": 'import test from "node:test";\nimport { size } from "./cart.mjs";\n'
            'test("takes null", () => { size(null); });\n',
        },
    )
    command = f"node --test --test-reporter={reporter}"
    red = read_report(run_for_real(command, root, tmp_path / "red"))
    assert [(f.path, f.line, f.test) for f in red.findings] == [
        ("cart.mjs", 2, "cart.test.mjs::takes null")
    ]
    assert (red.counts, red.complete) == (Counts(failed=1), True)

    write_files(root, {"cart.mjs": "export const size = (items) => items?.length;\n"})
    green = read_report(run_for_real(command, root, tmp_path / "green"))
    assert (outcomes(green), green.counts) == (
        {"cart.test.mjs::takes null": "passed"},
        Counts(passed=1),
    )


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
@pytest.mark.parametrize("reporter", ["tap", "spec"])
def test_a_namesake_in_another_file_does_not_pass_for_a_deleted_test(reporter, tmp_path):
    source = 'const { describe, it } = require("node:test");\n'
    source += 'describe("cart", () => { it("works", () => { %s }); });\n'
    root, command = tmp_path / "shop", f"node --test --test-reporter={reporter}"
    write_files(root, {"a.test.js": source % "throw Error()", "b.test.js": source % ""})
    before = read_report(run_for_real(command, root, tmp_path))
    assert outcomes(before)["a.test.js::cart > works"] == "failed"
    alone = read_report(run_for_real(f"{command} b.test.js", root, tmp_path))
    (root / "a.test.js").unlink()
    after = read_report(run_for_real(command, root, tmp_path))
    assert list(after.tests) == list(alone.tests) == ["b.test.js::cart", "b.test.js::cart > works"]

    history = follow_tests(TestHistory(), [before], 1, whole=True).history
    failing = follow_tests(history, [after], 2, whole=True).history.failing
    assert [test.lapse for test in failing.values()] == ["vanished"]
