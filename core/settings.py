"""`loopdeck.toml`: what it may hold, and what to say when it holds something else."""

import json
import re
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from loopdeck.core.errors import BadInput
from loopdeck.core.project import Project
from loopdeck.core.syntax import stray_character
from loopdeck.core.text import printable, shorten, suggestion
from loopdeck.core.verify.gates import GatePlan
from loopdeck.core.verify.shell import gate_command
from loopdeck.core.verify.stacks.folder import parse_toml, read_document

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

_WEEK = 7 * 24 * 60 * 60
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")
_GATE_CHOICES = "Give one in quotes, false to turn the gate off, or leave it out to detect it."


def _trusted(command: str) -> str:
    # It looks like a space, but the shell would take it for a part of a word.
    if space := re.search(r"[^\S\x00-\x7f]", _QUOTED.sub("", command)):
        raise ValueError(f"it holds {stray_character(space[0])}. Type a plain space there.")
    try:
        return gate_command(command)
    except BadInput as error:
        raise ValueError(str(error)) from None


def _command_or_off(value: object) -> object:
    if value is False or value is None:
        return value
    if isinstance(value, str) and value.strip():
        return _trusted(value)
    raise ValueError(f"{_shown(value)} names no command. {_GATE_CHOICES}")


GateSetting = Annotated[str | Literal[False] | None, BeforeValidator(_command_or_off)]
Byte = Annotated[int, Field(ge=0, le=255)]
Amount = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


class GateSettings(_Table):
    """For each gate a command, false to turn it off, or nothing to detect it."""

    build: GateSetting = Field(None, description="The command that builds the project, or false.")
    type_check: GateSetting = Field(None, description="The command that checks types, or false.")
    lint: GateSetting = Field(None, description="The command that lints, or false.")
    tests: GateSetting = Field(None, description="The command that runs the tests, or false.")
    timeout: Amount = Field(GatePlan.timeout, le=_WEEK, description="Seconds, for each command.")


class VerificationAutoRecoveryConfig(_Table):
    """What happens when an agent tries to end its turn with edits that nothing has verified."""

    auto_execute: bool = Field(True, description="Run the gates once the directives are spent.")
    in_turn_attempts: Byte = Field(2, description="Directives to verify, in each turn.")
    cross_turn_turns: Byte = Field(2, description="Recovery turns before a handoff.")
    default_verifier_override: str | None = Field(
        None, description="A command that replaces detection and runs as the tests gate."
    )
    max_consecutive_failures: Byte = Field(3, description="Red runs in a row before a handoff.")


class VerificationSettings(VerificationAutoRecoveryConfig):
    """The recovery policy, and how many edits may pass without verification."""

    # At 0, no run could ever allow another edit.
    edit_threshold: int = Field(6, ge=1, le=255, description="Edits allowed between two runs.")

    @field_validator("default_verifier_override")
    @classmethod
    def _hides_no_failure(cls, command: str | None) -> str | None:
        if command is not None and not command.strip():
            raise ValueError('"" names no command. Give one, or leave it out to detect the gates.')
        return command and _trusted(command)


class LimitSettings(_Table):
    """When `loopdeck run` gives up."""

    minutes: Amount = Field(120, description="Minutes for the whole run, pauses aside.")
    cost_usd: Amount = Field(20, description="US dollars, as the agent reports them.")
    idle_minutes: Amount = Field(10, description="Minutes with no output, hook or running gate.")


class Settings(_Table):
    """The contents of loopdeck.toml."""

    gates: GateSettings = Field(default_factory=GateSettings)
    verification: VerificationSettings = Field(default_factory=VerificationSettings)
    limits: LimitSettings = Field(default_factory=LimitSettings)

    @model_validator(mode="after")
    def _one_tests_gate(self) -> Self:
        if self.verification.default_verifier_override and self.gates.tests is not None:
            raise ValueError(
                "gates.tests and verification.default_verifier_override both set the tests gate. "
                "Remove one."
            )
        return self


def load_settings(project: Project) -> Settings:
    """The project's settings, or the defaults if it has none. Raises `BadInput` for a mistake."""
    document = read_document(project.settings, parse_toml)
    try:
        return Settings.model_validate(document)
    except ValidationError as error:
        problem = printable(_explain(error.errors()[0]))
        raise BadInput(f"{project.settings.name}: {problem}") from None


_EXPECTED = {
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "finite_number": "a finite number",
    "string_type": "a command in quotes",
    "model_type": "a table",
    "greater_than": "more than {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than_equal": "at most {le:g}",
}


def _shown(value: object) -> str:
    """A value much as TOML spells it."""
    return shorten(json.dumps(value, ensure_ascii=False, default=str), 40)


def _explain(error: "ErrorDetails") -> str:
    path = [str(part) for part in error["loc"]]
    key, context = ".".join(path), error.get("ctx", {})
    if error["type"] == "extra_forbidden":
        return _unknown(path, is_table=isinstance(error["input"], dict))
    if error["type"] == "value_error":
        return f"{key}: {context['error']}" if key else str(context["error"])
    if expected := _EXPECTED.get(error["type"]):
        return f"{key} must be {expected.format(**context)}, not {_shown(error['input'])}."
    return f"{key}: {error['msg']}."


def _unknown(path: list[str], *, is_table: bool) -> str:
    keys = {table: list(dict(values)) for table, values in Settings()}
    homes = {key: table for table in keys for key in keys[table]}
    *tables, name = path
    if name in homes:
        return f"'{name}' belongs in [{homes[name]}]. Move it there."
    valid = keys[tables[0]] if tables else list(keys)
    advice = suggestion(name.lower(), valid)
    for table in keys:
        if not advice and (elsewhere := suggestion(name.lower(), keys[table])):
            advice = f"{elsewhere} It belongs in [{table}]."
    where = f" in [{tables[0]}]" if tables else ""
    advice = advice or f" Choose from {', '.join(valid)}."
    return f"unknown {'table' if is_table else 'key'} '{shorten(name, 40)}'{where}.{advice}"
