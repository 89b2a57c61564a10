"""What the agent has to hand in every phase."""

from collections.abc import Sequence

from loopdeck.agents.demo import git
from loopdeck.agents.demo.story import Edit, Story, load_story
from loopdeck.agents.demo.workspace import Workspace
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.vocabulary import LoopPhase
from loopdeck.core.project import Project
from loopdeck.core.store import files, journal
from loopdeck.core.store.journal import AGENT
from loopdeck.core.supervisor import Supervisor

# Each move returns the seconds for which to leave it on show.
GLANCE, BEAT, READ = 0.6, 1.0, 1.5


class Desk:
    loop: AutonomousLoop
    story: Story

    def __init__(self, project: Project) -> None:
        self.project = project
        self.supervisor = Supervisor(project, AGENT)
        self.workspace = Workspace(project.root)
        self._memory = project.store / "demo-memory"
        self._last_said = ""

    def look(self) -> None:
        self.loop, _ = self.supervisor.store.require()
        self.story = load_story().for_goal(self.loop.task)

    def remember(self, deed: str) -> None:
        """For what the loop cannot show, such as that a task was planned and then removed.

        It is kept on disk, to outlast a stop.
        """
        with self._memory.open("ab") as memory:
            memory.write(self._entry(deed))

    def remembers(self, deed: str) -> bool:
        return self._entry(deed) in (files.read_if_present(self._memory) or b"")

    def _entry(self, deed: str) -> bytes:
        return f"{self.loop.id} {deed!a}\n".encode()

    def say(self, text: str, kind: str = "note") -> float:
        """An agent that waits says why only once."""
        if text != self._last_said:
            journal.record(self.project, AGENT, kind, text)
        self._last_said = text
        return READ

    def say_once(self, text: str) -> float | None:
        """None if it has been said in this loop."""
        if self.remembers(text):
            return None
        self.remember(text)
        return self.say(text)

    def edit(self, edit: Edit) -> float:
        self.workspace.apply(edit)
        self.say(f"{'edit' if edit.old else 'write'} {edit.path}: {edit.why}", "edit")
        return BEAT

    def commit(self, message: str, paths: Sequence[str]) -> str | None:
        """For work that is no task's, so that the loop still names the latest commit."""
        if commit := git.commit(self.project.root, message, paths):
            with self.supervisor.store.edit(AGENT) as draft:
                draft.loop.record_commit(commit)
                draft.tell("commit", f"commit {commit} {message}")
        return commit

    def go(self, phase: LoopPhase) -> float:
        if self.loop.phase is not LoopPhase.DONE and self.loop.next_phase() is phase:
            self.supervisor.advance()
        else:
            self.supervisor.set_phase(phase)
        return GLANCE

    def report_finding(self) -> float | None:
        """Report the next flaw that this phase turns up, if the code has it."""
        reported = {issue.description for issue in self.loop.issues}
        for finding in self.story.findings:
            flaw = finding.edits[0]
            new = finding.description not in reported and self.workspace.is_due(flaw)
            if new and finding.phase is self.loop.phase:
                where = self.workspace.location(flaw)
                self.supervisor.add_issue(
                    finding.description, finding.severity, where, finding.evidence
                )
                return BEAT
        return None
