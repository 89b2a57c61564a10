"""Supervise a coding agent. The public names load on first use, so commands start quickly."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from loopdeck.core.errors import BadInput as BadInput
    from loopdeck.core.errors import LoopError as LoopError
    from loopdeck.core.errors import Refused as Refused
    from loopdeck.core.loop.conflicts import Conflict as Conflict
    from loopdeck.core.loop.machine import AutonomousLoop as AutonomousLoop
    from loopdeck.core.loop.records import Issue as Issue
    from loopdeck.core.loop.records import LoopStatus as LoopStatus
    from loopdeck.core.loop.records import LoopTask as LoopTask
    from loopdeck.core.loop.records import TaskBatch as TaskBatch
    from loopdeck.core.loop.records import VerificationResult as VerificationResult
    from loopdeck.core.loop.vocabulary import IssueSeverity as IssueSeverity
    from loopdeck.core.loop.vocabulary import IssueVerdict as IssueVerdict
    from loopdeck.core.loop.vocabulary import LoopPhase as LoopPhase
    from loopdeck.core.loop.vocabulary import TaskStatus as TaskStatus
    from loopdeck.core.settings import (
        VerificationAutoRecoveryConfig as VerificationAutoRecoveryConfig,
    )

_HOMES = {
    "errors": ("BadInput", "LoopError", "Refused"),
    "loop.conflicts": ("Conflict",),
    "loop.machine": ("AutonomousLoop",),
    "loop.records": ("Issue", "LoopStatus", "LoopTask", "TaskBatch", "VerificationResult"),
    "loop.vocabulary": ("IssueSeverity", "IssueVerdict", "LoopPhase", "TaskStatus"),
    "settings": ("VerificationAutoRecoveryConfig",),
}

if not TYPE_CHECKING:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"loopdeck.core.{module}"), name)
        raise AttributeError(f"module 'loopdeck' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
