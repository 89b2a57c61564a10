from dataclasses import replace

import pytest

from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.readers.dispatch import read_report
from loopdeck.core.verify.report import Counts, Outcome
from support.outputs import load_output

SOURCE = "src/test/java/com/shop/CartTest.java"


@pytest.fixture
def output(tmp_path):
    # The files are written after the fixture's start, but a coarse clock may say otherwise.
    return replace(load_output("junit/surefire", tmp_path), started=0)


def test_surefire(output):
    report = read_report(output)
    assert [(f.name, f.path, f.line, f.message) for f in report.findings] == [
        ("rounds", SOURCE, 7, "java.lang.AssertionError: expected:<2> but was:<1>"),
        (
            "empty",
            "src/main/java/com/shop/Cart.java",
            5,
            "java.lang.ArithmeticException: / by zero",
        ),
    ]
    assert report.counts == Counts(1, 2, 1)
    assert report.tests["com.shop.CartTest::later"] is Outcome.SKIPPED


def test_a_module_has_its_own_sources(output):
    report = read_report(replace(output, root=output.root.parent))
    assert report.findings[0].path == f"project/{SOURCE}"


def test_a_report_elsewhere_is_read_if_the_command_names_it(output):
    next(output.root.rglob("*.xml")).rename(output.root / "out.xml")
    assert read_report(output).counts is None
    assert read_report(replace(output, command="run --to=out.xml")).counts == Counts(1, 2, 1)


@pytest.mark.parametrize("change", [{"started": 2.0**40}, {"gate": Gate.LINT}])
def test_the_report_of_another_run_or_gate_is_not_read(change, output):
    assert read_report(replace(output, **change)).counts is None
