"""The state file and loopdeck.toml, as people and their tools save them."""

import pytest

from loopdeck.core.clock import moment_of
from loopdeck.core.errors import BadInput, Unreadable
from loopdeck.core.settings import load_settings
from loopdeck.core.store import codec


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_settings_with_any_line_ending(project, newline, encoding):
    text = "# Zoë's\n[gates]\ntests = 'make café'\ntimeout = 90\n"
    project.settings.write_text(text, encoding, newline=newline)
    gates = load_settings(project).gates
    assert (gates.tests, gates.timeout) == ("make café", 90)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```toml\n[gates]\n```", r"code fence .*line 1"),
        ("[gates]\ntests =\xa0'make'", r"no-break space.*line 2, column 8"),
        ("[gates]\ntests = “make”", r"left double quotation mark.*line 2"),
        ("[gates]\n<<<<<<< HEAD\n", r"merge conflict.*line 2"),
        ("[gates]\ntests = 'make\xa0test'", r"gates\.tests: .*no-break space"),
        ("[gates] x\n", r"Expected newline or end of document"),
    ],
)
def test_settings_that_were_pasted(project, text, cause):
    project.settings.write_text(text, "utf-8")
    with pytest.raises(BadInput, match=cause):
        load_settings(project)


def test_a_quoted_no_break_space_is_meant(project):
    project.settings.write_text("gates.lint = \"check '\xa0'\"", "utf-8")
    assert load_settings(project).gates.lint == "check '\xa0'"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('```json\n{"task": "a"}\n```', "line 1, column 1: a Markdown code fence"),
        ('{\n  // mine\n  "task": "a"}', "line 2, column 3: a comment"),
        ('{"task": "a",\n}', "trailing comma"),
        ('{"tasks": ["a", ]}', "trailing comma"),
        ('{"task":\xa0"a"}', r"column 9: U\+00A0 \(no-break space\)"),
        ("{“task”: “a”}", "left double quotation mark"),
    ],
)
def test_states_that_were_pasted(text, cause):
    with pytest.raises(Unreadable, match=cause):
        codec.decode(text.encode())


@pytest.mark.parametrize(
    "stamp",
    ["2025-01-01 12:00:00Z", "2025-01-01T17:30:00+05:30", "2025-01-01T13:00:00.000000000+0100"],
)
def test_spellings_of_one_moment(stamp):
    loop = codec.decode(f'{{"task": "a", "updated_at": "{stamp}", "iteration": 2.0}}'.encode())
    assert (moment_of(loop.updated_at), loop.iteration) == (1735732800, 2)
