import logging
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from loopdeck.core.verify.readers import dispatch
from loopdeck.core.verify.readers.dispatch import read_report
from loopdeck.core.verify.readers.excerpts import EVIDENCE_LIMIT
from loopdeck.core.verify.readers.instruments import instrument
from support.outputs import fixture_names, load_output


def test_several_tools_in_one_log_are_merged(tmp_path):
    outputs = [
        load_output(name, tmp_path) for name in ("ruff/full", "mypy/plain", "pytest/terminal")
    ]
    both = replace(outputs[0], command="make -k", text="".join(out.text for out in outputs))
    apart = {found for output in outputs for found in read_report(output).findings}
    assert set(read_report(both).findings) == apart


def test_what_a_failing_test_printed_is_not_another_tools_output(tmp_path):
    output = load_output("pytest/terminal", tmp_path)
    printed = (
        load_output("mypy/plain", tmp_path).text + load_output("unittest/quiet", tmp_path).text
    )
    report = read_report(
        replace(output, text=output.text.replace("\nsome output\n", f"\n{printed}"))
    )
    assert report == read_report(output)


@pytest.mark.parametrize(
    ("name", "number"), [("mypy/plain", 0), ("unittest/quiet", 4), ("pytest/collection", 2)]
)
def test_only_failed_tests_outweigh_a_status_of_zero(name, number, tmp_path):
    assert len(read_report(replace(load_output(name, tmp_path), status=0)).findings) == number


@pytest.mark.parametrize(
    "change", [{"truncated": True}, {"status": None}, {"command": "mypy shop && pyright"}]
)
def test_a_run_that_was_cut_short_is_incomplete(change, tmp_path):
    report = read_report(replace(load_output("mypy/plain", tmp_path), **change))
    assert (len(report.findings), report.complete) == (4, False)


@pytest.mark.parametrize(("status", "verb"), [(1, "failed"), (None, "timed out")])
def test_output_that_is_not_understood_gives_one_finding(status, verb, tmp_path):
    output = load_output("fallback/traceback", tmp_path)
    report = read_report(replace(output, status=status, text="noise\n" * 1000 + output.text))
    [found] = report.findings
    assert (found.message, found.path, found.line) == (
        f"`python conftest.py` {verb}",
        "conftest.py",
        2,
    )
    assert found.evidence.startswith("The end of the log:\n…\nnoise\n")
    assert found.evidence.endswith("No module named 'missing_module'")
    assert not report.complete


def test_a_reader_that_raises_costs_only_its_own_part(monkeypatch, tmp_path):
    monkeypatch.setattr(dispatch, "READERS", [lambda output: 1 / 0, *dispatch.READERS])
    report = read_report(load_output("mypy/plain", tmp_path))
    assert (len(report.findings), report.complete) == (4, False)


def test_a_command_that_cannot_be_parsed_is_left_for_the_shell_to_refuse(tmp_path):
    assert instrument("pytest '", {}, tmp_path, tmp_path)[0] == "pytest '"


def test_thousands_of_errors_are_all_kept(tmp_path):
    output = load_output("ruff/concise", tmp_path)
    text = "".join(f"shop/cart.py:{n}:1: F821 Undefined name `x`\n" for n in range(1, 5001))
    assert len(read_report(replace(output, text=text + "Found 5000 errors.\n")).findings) == 5000


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    return [load_output(name, tmp_path_factory.mktemp("output")) for name in fixture_names()]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(data=st.data())
def test_no_reader_trips_on_a_mangled_log(data, outputs, caplog):
    caplog.set_level(logging.DEBUG, dispatch.__name__)
    caplog.clear()
    any_output = st.integers(0, len(outputs) - 1).map(outputs.__getitem__)
    output = data.draw(any_output)
    cuts = st.integers(0, len(output.text))
    junk = st.text() | st.sampled_from(["\0", "9" * 5000]) | any_output.map(lambda out: out.text)
    text = output.text[: data.draw(cuts)] + data.draw(junk) + output.text[data.draw(cuts) :]
    report = read_report(replace(output, text=text, status=data.draw(st.sampled_from([1, None]))))
    assert not caplog.text
    assert report.findings
    for found in report.findings:
        assert "\n" not in found.message
        assert len(found.evidence) <= EVIDENCE_LIMIT
