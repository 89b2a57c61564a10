"""Everything there is to show about a project at one moment. Immutable."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal

from loopdeck.core.drive.state import AgentTurn, Drive
from loopdeck.core.errors import Refused
from loopdeck.core.live.edit_gate import Policy
from loopdeck.core.live.state import GONE, Live
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.plan import Plan
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.presence import Presence, is_held
from loopdeck.core.project import Project
from loopdeck.core.store.ledger import Notes
from loopdeck.core.verify.gates import GatePlan
from loopdeck.core.verify.logs import Log, LogFollower
from loopdeck.core.verify.proof import Proof, Survey, missing_for_done
from loopdeck.core.verify.runs import MOST_RUNS_WITH_LOGS, CheckRun, CheckState, Run, log_paths


@dataclass(frozen=True, eq=False)
class ShownCheck:
    run: Run
    position: int
    log: Log

    @property
    def check(self) -> CheckRun:
        return self.run.checks[self.position]

    @classmethod
    def most_telling(cls, project: Project, run: Run) -> "ShownCheck":
        """A run's first failed check, or else its last, with its log read from disk."""
        failed = (n for n, check in enumerate(run.checks) if check.state is CheckState.FAILED)
        position = next(failed, len(run.checks) - 1)
        if not (path := log_paths(project, run)[position]).parent.exists():
            raise Refused(f"Only the last {MOST_RUNS_WITH_LOGS} runs keep their logs.")
        return cls(run, position, LogFollower(path).read())


@dataclass(frozen=True, eq=False)
class View:
    project: Project
    loop: AutonomousLoop | None = None
    plan: Plan | None = None
    notes: Notes = field(default_factory=Notes)
    fault: str | None = None  # what is wrong with the state file; `loop` is the last good state
    stop: str | None = None
    agents: Sequence[Presence] = ()
    live: Live = field(default_factory=Live)
    policy: Policy = field(default_factory=Policy)
    installed: tuple[str, ...] = ()  # the CLIs whose hooks are in place
    plans: tuple[Path, ...] = ()  # that could be imported, while the loop has no tasks
    onlookers: int = 1  # open dashboards
    hook_fault: str | None = None
    trouble: str | None = None  # why the watcher cannot keep all of this current
    journal: Sequence[bytes] = ()
    gates: GatePlan | None = None  # None until they have been looked for
    gates_fault: str | None = None
    drive: Drive | None = None  # if `loopdeck run` has worked on this loop
    own_driver: Literal["running", "ended"] | None = None  # if it opened this dashboard
    outputs: Mapping[int, Log] = field(default_factory=dict)  # of the current and opened turns
    prompt: str | None = None  # of the opened turn
    runs: Sequence[Run] = ()  # this loop's, oldest first
    checks: Sequence[ShownCheck] = ()  # the latest result of each
    survey: Survey = field(default_factory=Survey)
    proof: Proof | None = Proof.NONE  # None for a moment, while the tree is being looked at

    @property
    def loop_id(self) -> str:
        return self.loop.id if self.loop else ""

    @property
    def public_goal(self) -> str:
        """The goal, for wherever others may see it."""
        return "" if self.loop is None or self.notes.private else self.loop.task

    @property
    def unseen_agents(self) -> list[str]:
        return [name for name in self.installed if name not in self.live.seen]

    @property
    def pause(self) -> str | None:
        """`pausing`, and then `paused` once it holds."""
        between_turns = self.drive and self.driven and not self.drive.running_turns
        held = between_turns or is_held(self.agents)
        return ("paused" if held else "pausing") if self.live.paused else None

    @property
    def driven(self) -> bool:
        return self.drive is not None and self.drive.ending is None

    @property
    def held(self) -> bool:
        """Whether there is a stop, a pause, a handoff or a blocker to lift."""
        return bool(
            self.stop or self.pause or self.live.handoff or (self.loop and self.loop.blocker)
        )

    @property
    def unfinished(self) -> bool:
        return self.loop is not None and self.loop.phase is not LoopPhase.DONE

    @property
    def restartable(self) -> bool:
        return self.own_driver == "ended" and self.unfinished and not self.driven

    @property
    def awaits_approval(self) -> bool:
        # The phase moves a moment before the driver notices.
        in_plan = self.loop is not None and self.loop.phase is LoopPhase.PLAN
        return (
            in_plan and self.drive is not None and self.driven and self.drive.waiting == "approval"
        )

    @cached_property
    def current_turns(self) -> list[AgentTurn]:
        """Those that run, or between turns the last one."""
        if self.drive is None or not self.driven:
            return []
        return self.drive.running_turns or list(self.drive.turns[-1:])

    @property
    def other_agents(self) -> Sequence[Presence]:
        """Those that the drive does not speak for. Its own come and go with every turn."""
        if self.drive is None or not self.driven:
            return self.agents
        own = {self.drive.agent, *(turn.agent for turn in self.drive.turns)}
        return [agent for agent in self.agents if agent.state != GONE and agent.name not in own]

    @property
    def run(self) -> Run | None:
        return self.runs[-1] if self.runs else None

    @property
    def verifying(self) -> bool:
        return self.run is not None and self.run.state == "running"

    @property
    def phase_since(self) -> float | None:
        return self.notes.visits[-1].at if self.notes.visits else None

    @cached_property
    def done_unverified(self) -> bool:
        if self.loop is None or self.loop.phase is not LoopPhase.DONE or self.proof is None:
            return False
        return bool(missing_for_done(self.loop, self.proof, self.survey))
