import shlex
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from loopdeck.core.errors import BadInput
from loopdeck.core.verify.shell import gate_command
from loopdeck.core.verify.tokens import Kind, simple_commands, tokenize


def sh(command):
    return subprocess.run(["/bin/sh", "-c", command], capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q",
        "cd web&&npm test 2>&1 && echo done >&2",
        "pytest -k 'a|b;c' -m \"x || y & z\"",
        r"find . -name '*.sh' -exec shellcheck {} \;",
        "echo 'two\nlines'",
        "make build && \\\n  make test",
        "(cd web && npm test) >log && pytest",
        "go vet $(go list ./...) `echo x` $((1 + 2))",
        'test -z "$(gofmt -l . | grep -v "vendor;")"',
        "echo ${UNSET:-a;b} ${#HOME} a#b",
        "test ! -e core && '!' x",
        "pytest >| log",
    ],
)
def test_a_pure_chain_passes_unchanged(command):
    assert gate_command(command) == command


def test_blank_lines_and_comments_around_a_command_are_dropped():
    assert gate_command("\n# all of them\n  pytest -q  # it's quick; | &\n\n") == "pytest -q"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pytest|tail", "'|' hides a failure"),
        ("pytest |& tail", "'|&' hides a failure"),
        ("pytest; true", "';' hides a failure"),
        ("pytest || true", "'||' hides a failure"),
        ("pytest 2>&1&", "'&' hides a failure"),
        ("pytest\ntrue", "A newline can hide a failure"),
        ("pytest # why \\\ntrue", "A newline"),
        ("pytest a#b; true", "';'"),
        ("pytest \\\\; true", "';'"),
        ("pytest &>log", "Write '>file 2>&1'"),
        ("echo $(pytest | tail)", "'|'"),
        ("echo `pytest; true`", "';'"),
        ("(pytest; true)", "';'"),
        ("! pytest", "'!' turns a failure"),
        ("true && (! pytest)", "'!' turns a failure"),
        ("sh <<END\nfalse\ntrue\nEND", "'<<' is not supported"),
        ("echo 'a", "opens a '"),
        ('echo "a', 'opens a "'),
        ("echo `a", "opens a `"),
        ("echo $(a", "opens a $("),
        ("echo ${a", "opens a ${"),
        ("(pytest", "opens a ("),
        ("pytest)", "')' is out of place"),
        ("pytest -k test_a(1)", "'(' is out of place"),
        ("&& pytest", "'&&' is out of place"),
        ("pytest &&", "Nothing follows '&&'"),
        ("pytest >", "Nothing follows '>'"),
        ("pytest \\", "ends in a backslash"),
        ("# pytest", "empty"),
        ("pytest\0", "NUL"),
        pytest.param("$(" * 2000, "nested too deeply", id="deep"),
    ],
)
def test_a_refusal_names_its_cause(command, expected):
    with pytest.raises(BadInput) as refusal:
        gate_command(command)
    assert expected in str(refusal.value)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd 'a b' && A=1 B='x y' pytest C=2 2>&1", [["cd", "a b"], ["pytest", "C=2"]]),
        ("<in tool 2 >out ''", [["tool", "2", ""]]),
        ("(a) | b; c\nd", [["a"], ["b"], ["c"], ["d"]]),
        ('a "$(b ")")" $c', [["a", '$(b ")")', "$c"]]),
        ("cat >x <<'END'\nit's; text\nEND\npytest", [["cat"], ["pytest"]]),
        ("cat <<-END\n\t'\n\tEND\npytest", [["cat"], ["pytest"]]),
        ("'A'=1 b", [["A=1", "b"]]),
        ("A=1", []),
    ],
)
def test_simple_commands(command, expected):
    assert simple_commands(command) == expected


def test_tokens_tell_words_from_operators():
    assert [(token.kind, token.text) for token in tokenize("a ';' 2>&1;")] == [
        (Kind.WORD, "a"),
        (Kind.WORD, ";"),
        (Kind.REDIRECT, "2>&"),
        (Kind.WORD, "1"),
        (Kind.CONTROL, ";"),
    ]


def test_a_failure_that_only_bash_would_hide_is_refused():
    with pytest.raises(BadInput, match="';' hides"):
        gate_command(r"false $'\'' ; true #'")


AWKWARD = "a2 \t\n'\"\\|&;()<>#!$`{}=é"


def joined(pieces, size):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=size).map("".join)


@given(st.lists(st.lists(st.text(AWKWARD), max_size=4), min_size=1, max_size=3))
def test_whatever_shlex_quotes_is_accepted_and_read_back(arguments):
    links = [["tool", *rest] for rest in arguments]
    command = " && ".join(map(shlex.join, links))
    assert gate_command(command) == command
    assert simple_commands(command) == links


@given(st.text(AWKWARD))
def test_any_text_is_accepted_or_refused_without_a_crash(text):
    try:
        command = gate_command(text)
    except BadInput:
        return
    assert gate_command(command) == command


@settings(max_examples=300)
@given(joined(["a", " ", "'", '"', "\\", "\\\n", "#", "' ;'", '"|\\""', "\\&", '"\\a"'], 8))
def test_words_are_those_that_sh_sees(text):
    try:
        command = gate_command(f"printf '%s\\0' first {text}")
    except BadInput:
        return
    assert sh(command).stdout.split("\0")[:-1] == simple_commands(command)[0][2:]


@settings(max_examples=500)
@given(joined([" true", " && ", "&", "|", ";", "\n", "'", '"', "\\", " #", " 2>&1 ", "(", ")"], 6))
def test_sh_never_passes_an_accepted_command_that_starts_with_a_failure(rest):
    command = f"false {rest} true"
    try:
        gate_command(command)
    except BadInput:
        return
    assert sh(command).returncode == 1
