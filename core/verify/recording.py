"""Writing a run into the loop: its verification, and an issue for each gate that failed."""

from loopdeck.core.loop.records import Issue, VerificationResult
from loopdeck.core.loop.vocabulary import IssueSeverity, IssueVerdict
from loopdeck.core.store.journal import GATES
from loopdeck.core.store.store import Store
from loopdeck.core.text import duration
from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.logs import plain
from loopdeck.core.verify.runs import CheckState, Run, log_paths

SEVERITIES = {
    Gate.BUILD: IssueSeverity.CRITICAL,
    Gate.TYPE_CHECK: IssueSeverity.IMPORTANT,
    Gate.LINT: IssueSeverity.MINOR,
    Gate.TESTS: IssueSeverity.IMPORTANT,
}


def record_run(store: Store, run: Run) -> None:
    if not run.loop:
        return
    with store.edit(GATES) as draft:
        loop = draft.loop
        if loop.id != run.loop:
            return
        draft.tell("verify", f"run {run.number} {run.outcome()} ({duration(run.seconds or 0)})")
        if run.state != "finished":
            return
        failing = []
        for position, check in enumerate(run.checks):
            description = f"The {check.gate.label} gate fails: {check.command}"
            place = next(
                (n for n, i in enumerate(loop.issues) if i.description == description), None
            )
            if check.state is CheckState.PASSED and place is not None:
                loop.issues[place] = loop.issues[place].model_copy(update={"fixed": True})
            elif check.state is CheckState.FAILED:
                tail = log_paths(store.project, run)[position].read_bytes()[-4000:]
                evidence = "\n".join([*map(plain, tail.splitlines()[-30:]), f"({check.summary})"])
                if place is None:
                    issue = Issue(
                        description=description,
                        severity=SEVERITIES[check.gate],
                        evidence=evidence,
                        reproducible=True,
                        verdict=IssueVerdict.CONFIRMED,
                    )
                    loop.add_issue(issue)
                else:
                    update = {"fixed": False, "evidence": evidence}
                    issue = loop.issues[place] = loop.issues[place].model_copy(update=update)
                failing.append(issue)
        passed = {f"{gate}_passed": run.passed(gate) for gate in Gate}
        loop.record_verification(VerificationResult.model_validate({**passed, "issues": failing}))
