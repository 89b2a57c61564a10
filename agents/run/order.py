"""What the operator has asked `loopdeck run` to do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Order:
    goal: str = ""  # empty to carry on with the loop that is there
    agent: str = ""  # empty if `arguments` is the whole command
    arguments: tuple[str, ...] = ()
    jobs: int = 1
    max_iterations: int | None = None
    attended: bool = False  # it was started with a dashboard, so the plan waits for approval

    @property
    def name(self) -> str:
        return self.agent or "agent"
