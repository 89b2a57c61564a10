"""Verify, ReValidate and Fix."""

from collections.abc import Sequence

from loopdeck.agents.run.job import Job, message, work
from loopdeck.agents.run.prompting import MOST_ISSUES, how_to_check, listed
from loopdeck.agents.run.shift import Shift
from loopdeck.agents.run.watch import Halt
from loopdeck.core import recovery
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
            # A formatter, say. Files that a gate creates are left untracked.
            gates = shift.repository.bench("the gates", apart=False)
            if commit := gates.commit("Changes made by the gates"):
                shift.tell("task", f"committed what the gates changed, as {commit[:7]}")
            if proof is not Proof.STALE and not (proof is Proof.VERIFIED and self._review()):
                return proof, survey
        raise Halt(f"the gates keep changing the project: {explain_proof(Proof.STALE, survey)}")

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

    def _review(self) -> bool:
        """Have what is new reviewed. True if the reviewer changed something."""
        shift, repository = self._shift, self._shift.repository
        since = shift.recorder.drive.reviewed or repository.base
        if since == repository.head():
            return False
        diff, known = repository.diff(since, _LONGEST_DIFF), listed(shift.loop().issues)
        prompt = shift.prompt("review", diff=diff, issues=known)
        commit = work(shift, Job("review", "review", prompt, "Changes made during review")).commit
        shift.recorder.set(reviewed=repository.head())
        return commit is not None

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
        # Failures of the gates often share a cause, so they share a turn.
        if reproduced := [issue for issue in loop.confirmed_issues() if issue.reproducible]:
            log = recovery.last_failure(shift.project, loop.id)[1]
            if commit := self._fix(reproduced, log and f"# The end of the log\n\n{log}"):
                shift.recorder.set(fixes=dict.fromkeys(_numbers(reproduced), commit))
        for issue in loop.confirmed_issues():
            if not issue.reproducible and issue in shift.loop().confirmed_issues():
                commit = self._fix([issue])
                with shift.supervisor() as supervisor:
                    now = shift.loop().get_issue(issue.number)
                    if now and (commit or now.fixed):  # the agent's word alone fixes nothing
                        supervisor.mark_issue(issue.number, fixed=bool(commit), commit=commit)
        shift.leave(LoopPhase.FIX)

    def _fix(self, issues: Sequence[Issue], log: str = "") -> str | None:
        shift, names = self._shift, _named(issues)
        checking = how_to_check(shift.brief.policy.verifier, apart=False)
        prompt = shift.prompt("fix", issues=listed(issues), log=log, checking=checking)
        # A host such as GitHub would take "Fix #3" to close an issue of its own.
        text = message("Fix", "; ".join(issue.description for issue in issues[:MOST_ISSUES]))
        return work(shift, Job("fix", f"fix {names}", prompt, text)).commit


def _numbers(issues: Sequence[Issue]) -> set[int]:
    return {issue.number for issue in issues}


def _named(issues: Sequence[Issue]) -> str:
    return some([f"#{issue.number}" for issue in issues])
