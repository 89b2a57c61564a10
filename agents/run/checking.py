"""Verify, ReValidate and Fix."""

from collections.abc import Sequence

from loopdeck.agents.run.job import Job, drop, message, work
from loopdeck.agents.run.prompting import MOST_ISSUES, how_to_check, listed
from loopdeck.agents.run.shift import Shift
from loopdeck.agents.run.watch import Halt
from loopdeck.core import recovery
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.loop.records import Issue
from loopdeck.core.loop.vocabulary import IssueVerdict, LoopPhase, TaskStatus
from loopdeck.core.text import count, some
from loopdeck.core.verify.proof import Proof, Survey, explain_proof

_LONGEST_DIFF = 60_000  # characters
_MOST_RUNS = 4  # in one Verify: gates and reviewers may change files, but not for ever


class Checking:
    def __init__(self, shift: Shift) -> None:
        self._shift = shift
        self._seen: set[object] = set()  # content, with the failures that it had

    def verify(self) -> None:
        shift = self._shift
        proof, survey = self._settle()
        if proof is Proof.WEAKENED:
            raise Halt(f"the gates pass, but {explain_proof(proof, survey)}")
        loop = shift.loop()
        if any(task.status is not TaskStatus.DONE for task in loop.tasks):
            shift.enter(LoopPhase.IMPLEMENT)
            return
        failures = frozenset(issue.description for issue in loop.issues if issue.is_open())
        if failures or proof is Proof.RED:
            if (standing := (shift.repository.tree(), failures)) in self._seen:
                raise Halt("there is no progress: the same failures on the same content")
            self._seen.add(standing)
        elif not shift.repository.changed_files():
            raise Halt("the gates pass, but the agent has changed nothing")
        shift.leave(LoopPhase.VERIFY)

    def _settle(self) -> tuple[Proof, Survey]:
        """Run the gates and the review, until the proof speaks of the last commit."""
        shift = self._shift
        for _ in range(_MOST_RUNS):
            proof, survey = self._run_gates()
            # A formatter, say.
            if commit := shift.repository.commit_edits("the gates", "Changes made by the gates"):
                shift.tell("task", f"committed what the gates changed, as {commit[:7]}")
            if proof is Proof.VERIFIED:
                self._review()
                with shift.supervisor() as supervisor, supervisor.edit() as draft:
                    proof, survey = supervisor.examine(draft)
            if proof is not Proof.STALE:
                return proof, survey
        raise Halt(
            f"the project keeps changing: {explain_proof(Proof.STALE, survey)}. "
            "Have git ignore what is only a log or an output"
        )

    def _run_gates(self) -> tuple[Proof, Survey]:
        shift = self._shift
        shift.repository.check()  # or the proof would not be of the commits
        with shift.watch.running_gates():
            failure = recovery.run_gates(str(shift.project.root))
        shift.watch.check()
        if failure is None:
            raise Halt("the gates were cancelled")
        fixes = shift.recorder.drive.fixes
        with shift.supervisor() as supervisor, supervisor.edit() as draft:
            for place, issue in enumerate(draft.loop.issues):
                if issue.fixed and not issue.fix_commit and issue.number in fixes:
                    update = {"fix_commit": fixes[issue.number]}
                    draft.loop.issues[place], draft.unremarkable = (
                        issue.model_copy(update=update),
                        True,
                    )
            return supervisor.examine(draft)

    def _review(self) -> None:
        """Have what is new reviewed."""
        shift, repository = self._shift, self._shift.repository
        since = shift.recorder.drive.reviewed or repository.base
        if since == repository.head():
            return
        diff, known = repository.diff(since, _LONGEST_DIFF), listed(shift.loop().issues)
        prompt = shift.prompt("review", diff=diff, issues=known)
        work(shift, Job("review", "review", prompt, "Changes made during review"))
        shift.recorder.set(reviewed=repository.head())

    def revalidate(self) -> None:
        shift = self._shift
        if asked := self._having(None)[:MOST_ISSUES]:
            prompt = shift.prompt("revalidate", issues=listed(asked))
            work(shift, Job("revalidate", "verdicts", prompt, "Changes made during triage"))
            shift.enter(LoopPhase.RE_VALIDATE)
            with shift.supervisor() as supervisor:
                for number in sorted(_numbers(asked) & _numbers(self._having(None))):
                    reason = "The agent gave no verdict"
                    supervisor.judge_issue(number, IssueVerdict.NEEDS_CONTEXT, reason)
        elif questions := self._having(IssueVerdict.NEEDS_CONTEXT):
            how = f"loopdeck issue verdict {questions[0].number} VERDICT"
            with shift.asking("context", f"waits for your verdict on {_named(questions)}: {how}"):
                shift.watch.wait(lambda: not self._having(IssueVerdict.NEEDS_CONTEXT))
        else:
            if not shift.loop().confirmed_issues() and not shift.repository.changed_files():
                raise Halt("the agent has changed nothing")
            shift.leave(LoopPhase.RE_VALIDATE)

    def _having(self, verdict: IssueVerdict | None) -> list[Issue]:
        issues = self._shift.loop().issues
        return [issue for issue in issues if not issue.fixed and issue.verdict is verdict]

    def fix(self) -> None:
        shift, loop = self._shift, self._shift.loop()
        if loop.at_iteration_limit():  # a fix could not be verified, so none is paid for
            limit = count(loop.max_iterations, "iteration")
            raise Halt(f"the limit of {limit} is spent (--max-iterations)")
        begun = {bench.key for bench in shift.repository.unfinished()}
        # What an interrupted fix has left in the checkout must not go into another's commit.
        for subject, issues in sorted(fixes_due(loop).items(), key=lambda due: due[0] not in begun):
            self._fix(subject, issues)
        shift.leave(LoopPhase.FIX)

    def _fix(self, subject: str, issues: Sequence[Issue]) -> None:
        shift = self._shift
        shift.watch.before_spending()
        if not _numbers(issues) & _numbers(shift.loop().confirmed_issues()):
            drop(shift, subject, subject)  # settled meanwhile, as during a pause
            return
        fixes, commit = shift.recorder.drive.fixes, shift.repository.commit_of(subject)
        # Otherwise it has landed, and the last driver died before it could tell.
        if commit != shift.repository.head() or commit in fixes.values():
            commit = work(shift, self._job(subject, issues)).commit
        if not issues[0].reproducible:
            with shift.supervisor() as supervisor:
                now = shift.loop().get_issue(issues[0].number)
                if now and (commit or now.fixed):  # the agent's word alone fixes nothing
                    supervisor.mark_issue(now.number, fixed=bool(commit), commit=commit)
        if commit:
            shift.recorder.set(fixes=fixes | dict.fromkeys(_numbers(issues), commit))

    def _job(self, subject: str, issues: Sequence[Issue]) -> Job:
        shift, log = self._shift, ""

        def is_wanted() -> bool:
            """The agent may say `fixed` before its work is committed, so only a verdict counts."""
            now = map(shift.loop().get_issue, _numbers(issues))
            return any(issue and issue.verdict is IssueVerdict.CONFIRMED for issue in now)

        if issues[0].reproducible:
            log = recovery.last_failure(shift.project, shift.loop().id)[1]
        prompt = shift.prompt(
            "fix",
            issues=listed(issues),
            log=log and f"# The end of the log\n\n{log}",
            checking=how_to_check(shift.brief.policy.verifier, apart=False),
        )
        # A host such as GitHub would take "Fix #3" to close an issue of its own.
        text = message("Fix", "; ".join(issue.description for issue in issues[:MOST_ISSUES]))
        return Job("fix", subject, prompt, text, is_wanted=is_wanted)


def fixes_due(loop: AutonomousLoop) -> dict[str, list[Issue]]:
    """By subject. Failures of the gates often share a cause, so they share a turn."""
    confirmed = loop.confirmed_issues()
    reproduced = [issue for issue in confirmed if issue.reproducible]
    groups = [reproduced, *([issue] for issue in confirmed if not issue.reproducible)]
    return {f"fix {_named(group)}": group for group in groups if group}


def _numbers(issues: Sequence[Issue]) -> set[int]:
    return {issue.number for issue in issues}


def _named(issues: Sequence[Issue]) -> str:
    return some([f"#{issue.number}" for issue in issues])
