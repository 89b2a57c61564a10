from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopdeck import AutonomousLoop, BadInput
from loopdeck.core.loop.issue_filter import filter_issues
from support.commands import example

ISSUES = AutonomousLoop.model_validate(example("revalidating")).issues
QUERIES = {
    "": [1, 2, 3, 4, 5],
    "BUCKET": [1, 2, 4],
    "bucket refill": [4],
    '"one token"': [4],
    '"token one"': [],
    "429": [1],
    "#3": [3],
    "critical": [1, 4],
    "severity:critical": [1, 4],
    "Severity:nit,imp": [2, 3],
    "verdict:false-positive": [2],
    "verdict:none": [5],
    "is:open": [4, 5],
    "is:closed": [1, 2, 3],
    "is:fixed,untriaged": [1, 5],
    "file:.\\api\\bucket": [2, 4],
    "-is:open severity:critical": [1],
}
terms = st.sampled_from([q for q in QUERIES if q and " " not in q])


def numbers(query):
    return [issue.number for issue in filter_issues(ISSUES, query)]


@pytest.mark.parametrize("query", QUERIES)
def test_filters(query):
    assert numbers(query) == QUERIES[query]


@pytest.mark.parametrize("query", ["severity:critical", '"one token"', "is:open verdict:confirmed"])
def test_a_match_stays_in_view_while_a_value_is_typed(query):
    for end in range(query.rfind(":") + 1, len(query)):
        assert 4 in numbers(query[:end])


def test_an_unknown_value_lists_the_known():
    with pytest.raises(BadInput, match=r"severity:huge is unknown\. Use nit, minor"):
        numbers("severity:huge")


@given(terms, terms)
def test_terms_intersect_and_a_minus_takes_the_rest(one, other):
    assert numbers(f"{one} {other}") == [n for n in QUERIES[one] if n in QUERIES[other]]
    assert numbers(f"{one} -{other}") == [n for n in QUERIES[one] if n not in QUERIES[other]]


@given(st.lists(st.sampled_from(["is:", "file:", *'-",#([*\\ ²o']) | st.text(max_size=2)))
def test_any_text_is_a_filter_or_a_clear_refusal(parts):
    with suppress(BadInput):
        found = numbers("".join(parts))
        assert found == sorted(set(found))
