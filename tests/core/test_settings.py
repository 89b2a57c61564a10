import pytest
from pydantic import ValidationError

from loopdeck.core.errors import BadInput
from loopdeck.core.settings import Settings, VerificationAutoRecoveryConfig, load_settings

RECOVERY_DEFAULTS = {
    "auto_execute": True,
    "in_turn_attempts": 2,
    "cross_turn_turns": 2,
    "default_verifier_override": None,
    "max_consecutive_failures": 3,
}


def load(project, text):
    project.settings.write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(project)


def test_no_file_gives_the_defaults(project):
    assert load_settings(project).model_dump() == {
        "gates": {"build": None, "type_check": None, "lint": None, "tests": None, "timeout": 600},
        "verification": {**RECOVERY_DEFAULTS, "edit_threshold": 6},
        "limits": {"minutes": 120, "cost_usd": 20, "idle_minutes": 10},
    }


def test_the_public_model_has_five_fields_and_bytes_for_numbers():
    assert VerificationAutoRecoveryConfig().model_dump() == RECOVERY_DEFAULTS
    VerificationAutoRecoveryConfig(in_turn_attempts=0, cross_turn_turns=255)
    for number in (-1, 256):
        with pytest.raises(ValidationError):
            VerificationAutoRecoveryConfig(max_consecutive_failures=number)


def test_a_file_from_a_windows_editor(project):
    text = '\ufeff[gates]\r\nlint = false\r\ntests = """\r\nmake test\r\n"""\r\ntimeout = 0.5\r\n'
    gates = load(project, text).gates
    assert (gates.build, gates.lint, gates.tests, gates.timeout) == (None, False, "make test", 0.5)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[gates]\ntest = 'x'", "unknown key 'test' in [gates]. Did you mean 'tests'?"),
        ("[gates]\ntype-check = 'x'", "Did you mean 'type_check'?"),
        ("[gate]\ntests = 'x'", "unknown table 'gate'. Did you mean 'gates'?"),
        ("[zzz]", "Choose from gates, verification, limits."),
        ("[limits]\nzzz = 1", "Choose from minutes, cost_usd, idle_minutes."),
        ("tests = 'x'", "'tests' belongs in [gates]"),
        ("[gates]\nauto_execute = true", "'auto_execute' belongs in [verification]"),
        ("[limits]\ntimout = 1", "Did you mean 'timeout'? It belongs in [gates]."),
        ('"a\\nb\\u001b" = 1', "unknown key 'a b\ufffd'"),
        ("gates = 3", "gates must be a table, not 3."),
        ("[gates]\ntests = true", "gates.tests: true names no command. Give one in quotes, false"),
        ("[gates]\ntests = ' '", 'gates.tests: " " names no command.'),
        ("[gates]\ntests = 0", "gates.tests: 0 names no command."),
        ("[gates]\ntests = ['a', 'b']", 'gates.tests: ["a", "b"] names no command.'),
        ("[gates]\nlint = 'a | b'", "gates.lint: '|' hides a failure"),
        ("[gates]\ntimeout = 0", "gates.timeout must be more than 0, not 0."),
        ("[gates]\ntimeout = '5'", 'gates.timeout must be a number, not "5".'),
        ("[gates]\ntimeout = true", "gates.timeout must be a number, not true."),
        ("[gates]\ntimeout = 1e30", "gates.timeout must be at most 604800"),
        ("[limits]\nminutes = nan", "limits.minutes must be a finite number"),
        ("[limits]\nminutes = 10:00:00", 'limits.minutes must be a number, not "10:00:00".'),
        ("[verification]\nauto_execute = 'yes'", "auto_execute must be true or false"),
        ("[verification]\nin_turn_attempts = 256", "must be at most 255, not 256."),
        ("[verification]\nin_turn_attempts = -1", "must be at least 0, not -1."),
        ("[verification]\nin_turn_attempts = 1.5", "must be a whole number"),
        ("[verification]\nedit_threshold = 0", "must be at least 1"),
        ("[verification]\ndefault_verifier_override = ''", "names no command"),
        ("[verification]\ndefault_verifier_override = false", "must be a command in quotes"),
        ("[verification]\ndefault_verifier_override = 'a; b'", "override: ';' hides a failure"),
        ("gates.tests = false\nverification.default_verifier_override = 'a'", "Remove one."),
        ("[gates]\n\ntests = pytest\n", "line 3"),
        ("[gates]\ntests = 'pytest", "line 2"),
        ("[gates]".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_is_named_in_one_line(project, text, expected):
    with pytest.raises(BadInput) as refusal:
        load(project, text)
    message = str(refusal.value)
    assert expected in message
    assert "loopdeck.toml" in message
    assert message.isprintable()


def test_a_folder_in_place_of_the_file(project):
    project.settings.mkdir()
    with pytest.raises(BadInput, match=r"loopdeck\.toml: Is a directory"):
        load_settings(project)


def test_the_schema_gives_the_bounds():
    tables = Settings.model_json_schema()["$defs"]
    assert tables["VerificationSettings"]["properties"]["in_turn_attempts"]["maximum"] == 255
    assert tables["GateSettings"]["properties"]["timeout"]["exclusiveMinimum"] == 0
