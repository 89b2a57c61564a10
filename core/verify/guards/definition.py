"""One definition, such as a gate's command or a tool's options, and its stored form."""

import json
from dataclasses import asdict, dataclass, field

from loopdeck.core.verify.guards.terms import Terms

UNKNOWN = "?"  # stands for a definition that cannot be read right now


@dataclass
class Step:
    """A command that must succeed."""

    program: str  # or the label of the definition that it calls
    calls: bool = False
    terms: Terms = field(default_factory=Terms)

    def does_all_of(self, old: "Step") -> bool:
        return self.program == old.program and not any(old.terms.losses(self.terms))


@dataclass
class Definition:
    text: str = ""  # for people: the commands, or the file that holds the options
    steps: list[Step] = field(default_factory=list)
    options: Terms | None = None

    def encode(self) -> str:
        data = asdict(self, dict_factory=lambda items: {key: one for key, one in items if one})
        if self.options:
            data.setdefault("options", {})
        return json.dumps(data, sort_keys=True, separators=(",", ":"))

    @classmethod
    def decode(cls, value: str) -> "Definition | None":
        """None for `UNKNOWN`, and for anything else that `encode` did not write."""
        try:
            data = json.loads(value or "{}")
            steps = [
                Step(step["program"], step.get("calls", False), Terms(**step.get("terms", {})))
                for step in data.get("steps", ())
            ]
            options = Terms(**data["options"]) if "options" in data else None
            return cls(data.get("text", ""), steps, options)
        except (ValueError, TypeError, KeyError, AttributeError):
            return None
