"""JSON Schemas of the state file and of loopdeck.toml, derived from the models that read them."""

from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict, LoopPhase, TaskStatus, Word
from loopdeck.core.settings import Settings
from loopdeck.core.store.codec import MOST_ENTRIES, TELLING_KEYS

Schema = dict[str, Any]

_MEANINGS = {
    "AutonomousLoop": {
        "id": "Tells this loop from the next. Without it, the goal does.",
        "task": "The goal.",
        "iteration": "Counts from 1. It is 0 until the loop has started.",
        "max_iterations": "The loop stops rather than go past this iteration.",
        "phase": "Where the loop stands.",
        "started": "Whether the loop has started.",
        "emergency_stopped": "Whether a stop holds. Only `loopdeck resume` lifts it.",
        "tasks": "The plan.",
        "batches": "The tasks, by depth of dependency. Computed if left out.",
        "issues": "What review and verification have found.",
        "last_verification": "The latest result. It proves nothing unless loopdeck ran the gates.",
        "last_commit": "The hash of the latest commit.",
        "git_clean": "Whether the work tree has no uncommitted changes.",
        "blocker": "Why the loop is stopped or cannot go on.",
        "created_at": "When the loop was made, in RFC 3339.",
        "updated_at": "When it last changed, in RFC 3339.",
    },
    "LoopTask": {
        "id": "Unique in the plan. Without it, `T` and the task's position.",
        "description": "What is to be done.",
        "touches_files": "Files, directories and globs, from the top of the project.",
        "depends_on": "The ids of the tasks that come first.",
        "verification": "How to tell that it is done. Never executed.",
        "status": "How far along the task is.",
        "commit_hash": "The commit that holds the work.",
    },
    "TaskBatch": {
        "index": "The batch's position, from 0.",
        "tasks": "Copies of its tasks, or their ids.",
        "has_conflicts": "Whether two of its tasks touch the same file.",
        "status": "How far along the batch is. `done` finishes its pending and running tasks.",
    },
    "Issue": {
        "number": "Unique in the loop. Without it, the next free one.",
        "description": "What is wrong.",
        "severity": "How much it matters.",
        "location": "Where it is, as FILE:LINE.",
        "evidence": "What shows that it is real.",
        "reproducible": "Whether it has been reproduced.",
        "fix_approach": "How it might be fixed.",
        "verdict": "The outcome of triage.",
        "verdict_reason": "Why it got that verdict.",
        "fixed": "Whether it has been fixed.",
        "fix_commit": "The commit that holds the fix.",
    },
    "VerificationResult": {
        "build_passed": "Whether the build gate passed.",
        "tests_passed": "Whether the tests gate passed.",
        "type_check_passed": "Whether the type check gate passed.",
        "lint_passed": "Whether the lint gate passed.",
        "issues": "What the gates found.",
        "timestamp": "When they ran, in RFC 3339.",
    },
}
_NAME: Schema = {"type": ["string", "integer"]}


def state_schema() -> Schema:
    """What loopdeck writes, and the looser forms in which it reads the same thing."""
    schema = _generate(AutonomousLoop, "loopdeck state file")
    definitions = schema["$defs"]
    for name, meanings in _MEANINGS.items():
        record = definitions.get(name, schema)
        record.pop("required", None)
        record["properties"] = {
            key: {"description": meanings[key], "anyOf": [*_forms(field), {"enum": [None, ""]}]}
            for key, field in record["properties"].items()
        }
    for word in (LoopPhase, TaskStatus, IssueSeverity, IssueVerdict):
        others = {"description": "Another spelling.", "type": "string", "pattern": _pattern(word)}
        definitions[word.__name__] = {"anyOf": [{"enum": [each.value for each in word]}, others]}
    # A task or an issue may be only its description, and a batch only its tasks.
    definitions["LoopTask"]["type"] = definitions["Issue"]["type"] = ["object", "string"]
    batch = definitions["TaskBatch"]
    member = {"anyOf": [{"$ref": "#/$defs/LoopTask"}, _NAME]}
    batch["properties"]["tasks"]["anyOf"][0]["items"] = member
    batch |= {"type": ["object", "array"], "items": member}
    return schema | {
        "description": "One loop, as .loopdeck/loop.json holds it. Unknown fields are kept.",
        "anyOf": [{"required": [key]} for key in TELLING_KEYS],
    }


def settings_schema() -> Schema:
    schema = _generate(Settings, "loopdeck.toml")
    both = {"gates": "tests", "verification": "default_verifier_override"}
    schema["not"] = {
        "description": "Both set the tests gate.",
        "required": list(both),
        "properties": {table: {"required": [key]} for table, key in both.items()},
    }
    return schema


class _Generator(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> Schema:
        # TOML has no null, and the state file allows it for every field alike.
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Schema:
        field = super().default_schema(schema)
        return {key: value for key, value in field.items() if value is not None}

    def str_schema(self, schema: Any) -> Schema:
        return {"type": "string", "pattern": r"\S"}


def _generate(model: type[BaseModel], title: str) -> Schema:
    schema = model.model_json_schema(schema_generator=_Generator)
    return {"$schema": _Generator.schema_dialect, **schema, "title": title}


def _forms(field: Schema) -> list[Schema]:
    if field.get("type") == "string":
        return [{"type": ["string", "number"]}]
    if field.get("type") != "array":
        return [field]
    if field["items"].get("type") == "string":
        return [{"type": "array", "items": {"type": ["string", "number"]}}, _NAME]
    return [field | {"maxItems": MOST_ENTRIES}]


def _pattern(word: type[Word]) -> str:
    """JSON Schema has no flag to ignore case."""
    gap = r"[\W_]*"
    spellings = (
        gap.join(f"[{letter.upper()}{letter}]" for letter in spelling)
        for member in word
        for spelling in member.spellings
    )
    return f"^{gap}(?:{'|'.join(spellings)}){gap}$"
