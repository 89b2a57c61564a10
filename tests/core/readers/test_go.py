import pytest

from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.readers.instruments import instrument
from loopdeck.core.verify.report import Counts
from support.reports import outcomes, placed, report_of

CART = "example.com/shop/cart::"


@pytest.mark.parametrize("case", ["verbose", "plain"])
def test_a_failure_is_the_subtests_and_is_found_through_its_package(case, tmp_path):
    report = report_of(f"go/{case}", tmp_path)
    assert [(f.test, f.path, f.line, f.message) for f in report.findings] == [
        (CART + "TestTotal/two_items", "cart/cart_test.go", 10, "got 2, want 3"),
        (CART + "TestLogs", "cart/cart_test.go", 16, "no stock"),
    ]
    assert report.complete


def test_packages_are_added_up(tmp_path):
    report = report_of("go/verbose", tmp_path)
    assert report.counts == Counts(passed=3, failed=3, skipped=1)
    assert outcomes(report)[CART + "TestTax"] == "skipped"
    assert outcomes(report)["example.com/shop/ok::TestOne"] == "passed"
    assert report.names_all_tests


@pytest.mark.parametrize(
    ("case", "counts"),
    [
        ("no-tests", Counts()),
        ("no-tests-cover", Counts(passed=1)),
        ("passing", None),
        ("plain", None),
    ],
)
def test_no_tests_is_zero_and_uncounted_tests_are_not(case, counts, tmp_path):
    assert report_of(f"go/{case}", tmp_path).counts == counts


@pytest.mark.parametrize(
    ("case", "name", "place"),
    [
        (
            "panic",
            "TestFirst/nil",
            ("cart/cart.go", 4, "panic: runtime error: index out of range [0] with length 0"),
        ),
        ("timeout", "TestSlow/stuck", ("cart/cart_test.go", 5, "panic: test timed out after 1s")),
        ("exit", "TestExits", ("", 0, "no database")),
    ],
)
def test_the_test_that_ends_the_binary_is_blamed(case, name, place, tmp_path):
    report = report_of(f"go/{case}", tmp_path)
    assert [found.name for found in report.findings] == [name]
    assert placed(report) == [place]
    assert not report.complete


def test_a_module_of_a_workspace(tmp_path):
    assert placed(report_of("go/workspace", tmp_path)) == [("api/v1/a_test.go", 3, "not found")]


def test_testifys_message_is_its_error_and_not_its_trace(tmp_path):
    assert placed(report_of("go/testify", tmp_path)) == [("a_test.go", 3, "Not equal:")]


@pytest.mark.parametrize(
    ("case", "gate", "places", "complete"),
    [
        ("build", Gate.BUILD, ["cart/cart.go:4", "cart/cart.go:5"], True),
        ("vet", Gate.LINT, ["cart/cart.go:4", "main.go:5"], False),
        ("build-failed", Gate.TESTS, ["cart/cart.go:4", "cart/cart.go:5", "main.go:5"], False),
    ],
)
def test_compile_errors(case, gate, places, complete, tmp_path):
    report = report_of(f"go/{case}", tmp_path, gate)
    assert [f"{path}:{line}" for path, line, _ in placed(report)] == places
    assert report.complete is complete


@pytest.mark.parametrize(
    ("command", "real"),
    [
        ("go test ./...", "go test -v ./..."),
        (
            "go vet . && A=1 go test . && go test ./b",
            "go vet . && A=1 go test -v . && go test -v ./b",
        ),
        ("go test -C api ./...", None),
        ("go test -json ./...", None),
        ("go test -v=false .", None),
        ("echo go test", None),
    ],
)
def test_verbose_is_asked_for_where_it_is_safe(command, real, tmp_path):
    assert instrument(command, {}, tmp_path, tmp_path)[0] == (real or command)
