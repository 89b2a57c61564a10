"""The scripted agent's process.

It has no timeline. Each move is chosen from the loop and the files as they are at that moment, so
the operator can change either, and a new process carries on where a stopped one left off.
"""

import os
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from loopdeck.agents.demo import building
from loopdeck.agents.demo.checking import Checker
from loopdeck.agents.demo.desk import GLANCE, Desk
from loopdeck.core.errors import LoopError
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.project import Project

_SHORTEST_PAUSE = 0.02  # so that waiting is never a busy loop, at any speed


class ScriptedAgent:
    def __init__(self, project: Project) -> None:
        self._desk = desk = Desk(project)
        self._checker = checker = Checker(desk)
        self._moves: dict[LoopPhase, Callable[[], float]] = {
            LoopPhase.DESIGN: partial(building.design, desk),
            LoopPhase.PLAN: partial(building.plan, desk),
            LoopPhase.IMPLEMENT: partial(building.implement, desk),
            LoopPhase.VERIFY: checker.verify,
            LoopPhase.RE_VALIDATE: checker.revalidate,
            LoopPhase.FIX: checker.fix,
            LoopPhase.DONE: checker.rest,
        }

    def move(self) -> float:
        """Do one thing. Returns the seconds to wait before the next, at normal speed."""
        desk = self._desk
        try:
            desk.look()
            if desk.loop.emergency_stopped:
                return GLANCE
            self._checker.notice_phase()
            return self._moves[desk.loop.phase]()
        except LoopError as error:
            return desk.say(f"waiting: {str(error).splitlines()[0]}")


def _main(root: str, speed: str) -> None:
    def exit_when_abandoned() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=exit_when_abandoned, daemon=True).start()
    agent = ScriptedAgent(Project.at(Path(root)))
    while True:
        time.sleep(max(agent.move() / float(speed), _SHORTEST_PAUSE))


if __name__ == "__main__":
    _main(*sys.argv[1:])
