import json
from dataclasses import replace

import pytest

from loopdeck.core.verify.readers.dispatch import read_report
from loopdeck.core.verify.readers.instruments import instrument
from loopdeck.core.verify.report import Counts
from support.outputs import load_output, write_files
from support.reports import outcomes, placed, report_of

CART = "test/cart.test.js::cart > "
TOOLS = pytest.mark.parametrize("tool", ["jest", "vitest"])


@TOOLS
@pytest.mark.parametrize("case", ["json", "verbose"])
def test_every_test_is_named_with_its_outcome(tool, case, tmp_path):
    report = report_of(f"{tool}/{case}", tmp_path)
    assert (
        outcomes(report).items()
        >= {
            CART + "is empty": "passed",
            CART + "total > adds up": "failed",
            CART + "total > takes null": "failed",
            CART + "discounts": "skipped",
            CART + "taxes": "skipped",
            "test/only.test.js::chosen": "passed",
            "test/only.test.js::left out": "skipped",
        }.items()
    )
    assert report.names_all_tests


@TOOLS
@pytest.mark.parametrize("case", ["json", "log", "verbose"])
def test_a_failure_is_placed_at_the_deepest_frame_in_the_project(tool, case, tmp_path):
    report = report_of(f"{tool}/{case}", tmp_path)
    [found] = [found for found in report.findings if found.test == CART + "total > takes null"]
    assert (found.path, found.line, found.name) == ("src/cart.js", 2, "takes null")
    assert found.message == "TypeError: Cannot read properties of null (reading 'length')"


@TOOLS
def test_the_log_alone_gives_the_same_failures_and_counts(tool, tmp_path):
    full, log = (report_of(f"{tool}/{case}", tmp_path / case) for case in ("json", "log"))
    assert {(f.test, f.path, f.line) for f in log.findings} == {
        (f.test, f.path, f.line) for f in full.findings
    }
    assert log.counts == full.counts
    assert not log.names_all_tests


@TOOLS
def test_the_json_alone_is_enough_under_another_reporter(tool, tmp_path):
    report = read_report(replace(load_output(f"{tool}/json", tmp_path), text=""))
    places = {(found.path, found.line) for found in report.findings if found.test}
    assert places >= {("test/cart.test.js", 7), ("src/cart.js", 2)}
    assert [found.path for found in report.findings if not found.test] == ["test/broken.test.js"]
    assert not any("\x1b" in found.evidence for found in report.findings)
    assert not report.complete


@TOOLS
def test_json_that_was_cut_short_leaves_the_log(tool, tmp_path):
    output = load_output(f"{tool}/json", tmp_path)
    (output.scratch / f"{tool}.json").write_text('{"testRes')
    assert outcomes(read_report(output))[CART + "total > adds up"] == "failed"


@TOOLS
@pytest.mark.parametrize("case", ["json", "log"])
def test_a_file_that_does_not_load_makes_the_report_incomplete(tool, case, tmp_path):
    report = report_of(f"{tool}/{case}", tmp_path)
    [found] = [found for found in report.findings if found.path == "test/broken.test.js"]
    assert "Cannot find module" in found.message
    assert not report.complete


@TOOLS
def test_bail_is_incomplete_and_a_plain_failure_is_not(tool, tmp_path):
    assert not report_of(f"{tool}/bail", tmp_path / "bail").complete
    assert report_of(f"{tool}/verbose", tmp_path / "verbose").complete


def test_a_test_that_bail_did_not_reach_is_not_skipped(tmp_path):
    assert CART + "total > takes null" not in report_of("vitest/bail", tmp_path).tests


@TOOLS
def test_no_tests_is_a_count_of_zero(tool, tmp_path):
    assert report_of(f"{tool}/no-tests", tmp_path).counts == Counts()


@pytest.mark.parametrize("case", ["json", "log"])
def test_vitests_shared_and_unhandled_errors(case, tmp_path):
    found = placed(report_of(f"vitest/{case}", tmp_path))
    assert found.count(("test/same.test.js", 2, "Error: boom")) == 2
    assert ("test/late.test.js", 2, "Error: nobody caught this") in found


def added(command, script, root, files=None):
    write_files(root, {"package.json": json.dumps({"scripts": {"test": script}}), **(files or {})})
    real, _ = instrument(command, {}, root, root / "scratch")
    return real.removeprefix(command).replace(f"{root}/scratch/", "").strip()


JEST = "--json --outputFile=jest.json"
VITEST = "--reporter=default --reporter=json --outputFile.json=vitest.json"


@pytest.mark.parametrize(
    ("command", "script", "arguments"),
    [
        ("npm test", "jest", f"-- {JEST}"),
        ("npm test -- --watchAll=false", "jest --watch", JEST),
        ("pnpm test", "tsc && cross-env TZ=UTC jest -i", JEST),
        ("yarn test", "node --experimental-vm-modules node_modules/jest/bin/jest.js", JEST),
        ("npx jest", "", JEST),
        ("npm test", "jest --coverage", "-- --verbose"),
        ("bun run test", "vitest run", VITEST),
        ("bun test", "vitest run", ""),
        ("npm test", "jest && eslint .", ""),
        ("npm test", "jest # all", ""),
        ("npm test", "(jest)", ""),
        ("npm test", "jest -- src", ""),
        ("npm test", "jest 'open", ""),
        ("npm test", "echo jest", ""),
        ("npm test", "jest --json --outputFile=mine.json", ""),
        ("npm test", "vitest --reporter=dot", ""),
        ("npm test", "vitest -c other.ts", ""),
        ("npm test --workspaces", "jest", ""),
        ("cd web && npm test", "jest", ""),
    ],
)
def test_arguments_are_added_only_where_they_surely_reach_the_tool(
    command, script, arguments, tmp_path
):
    assert added(command, script, tmp_path) == arguments


def test_vitests_configured_reporters_are_kept(tmp_path):
    config = {"vitest.config.ts": "export default { test: { reporters: ['junit'] } }"}
    assert added("npm test", "vitest", tmp_path, config) == ""
