"""Looking at the work tree on behalf of the proof."""

from collections.abc import Sequence
from typing import Any

from loopdeck.core.errors import Refused
from loopdeck.core.loop.machine import AutonomousLoop
from loopdeck.core.project import Project
from loopdeck.core.store import files
from loopdeck.core.tree.content import Checkout, Look, Snapshot, Tree
from loopdeck.core.verify.evidence import Approvals, Baseline, Evidence, load_json
from loopdeck.core.verify.proof import Alert, Proof, Survey, basis_of, judge
from loopdeck.core.verify.runs import Run, last_whole, load_runs, runs_of, snapshot_path

_DAMAGED = Alert(
    "evidence_damaged", "the record of the tests and gates is damaged, so weakening would not show"
)


def keep_checkout(loop: AutonomousLoop, checkout: Checkout | None) -> bool:
    """Bring `last_commit` and `git_clean` up to date, and say whether they were behind."""
    if checkout is None:
        return False
    before = (loop.last_commit, loop.git_clean)
    if checkout.commit and not checkout.commit.startswith(loop.last_commit or "-"):
        loop.last_commit = checkout.commit
    loop.git_clean = not checkout.dirty
    return before != (loop.last_commit, loop.git_clean)


class Surveyor:
    """Used by one thread at a time. It remembers what it has read, so later looks are cheap."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.tree = Tree.of(project)
        self.last_look: Look | None = None
        self._snapshot: tuple[object, Snapshot | None] = (None, None)
        self._baseline: tuple[object, Baseline | None] = (None, None)
        self._scans: dict[str, tuple[files.Signature, dict[str, Any]]] = {}

    def snapshot_of(self, run: Run | None) -> Snapshot | None:
        if run is None:
            return None
        if self._snapshot[0] != (run.number, run.started):
            snapshot = load_json(snapshot_path(self.project, run), Snapshot.from_json)
            self._snapshot = ((run.number, run.started), snapshot)
            if snapshot:
                self.tree.learn(snapshot)
        return self._snapshot[1]

    def baseline_of(self, evidence: Evidence) -> Baseline | None:
        if self._baseline[0] != (source := evidence.signatures()[0]):
            self._baseline = (source, evidence.baseline())
            if baseline := self._baseline[1]:
                self.tree.learn(baseline.snapshot)
        return self._baseline[1]

    def begin(self, loop_id: str) -> Look:
        """Look at the tree, and note it as the loop's beginning if nothing has yet."""
        from loopdeck.core.verify.alerts import note_beginning

        evidence = Evidence(self.project, loop_id)
        self.baseline_of(evidence)
        look = self.last_look = self.tree.look()
        if loop_id:
            note_beginning(self.project, evidence, look)
        return look

    def examine(self, loop: AutonomousLoop | None) -> tuple[Proof, Survey]:
        """The proof as it stands now."""
        loop_id = loop.id if loop else ""
        runs = runs_of(loop_id, load_runs(self.project))
        proof = judge(loop, runs, survey := self.survey(loop_id, runs))
        assert proof is not None  # the survey is of these very runs
        return proof, survey

    def survey(self, loop_id: str, runs: Sequence[Run]) -> Survey:
        """`runs` are the loop's own. Writes nothing."""
        basis, whole = basis_of(loop_id, runs), last_whole(runs)
        evidence = Evidence(self.project, loop_id)
        snapshot, baseline = self.snapshot_of(whole), self.baseline_of(evidence)
        approvals = evidence.approvals()
        try:
            look = self.last_look = self.tree.look()
        except Refused as error:
            return Survey(basis, doubt=str(error))
        changed: list[str] = []
        doubt = "the record of what the gates ran on is missing" if whole and not snapshot else ""
        try:
            changed = look.changes_since(snapshot) if snapshot else []
        except Refused as error:
            doubt = str(error)
        alerts = self._alerts(look, evidence, baseline, approvals) if baseline else ()
        if evidence.is_damaged(baseline):
            alerts = (_DAMAGED, *alerts)
        return Survey(basis, look.checkout, tuple(changed), doubt, alerts, (*approvals.accepted,))

    def _alerts(
        self, look: Look, evidence: Evidence, baseline: Baseline, approvals: Approvals
    ) -> tuple[Alert, ...]:
        from loopdeck.core.verify import alerts
        from loopdeck.core.verify.guards.inventory import may_hold_tests, scan_files

        try:
            paths = look.changes_since(baseline.snapshot)
        except Refused:
            paths = list({*baseline.tests, *look.paths()})
        # A repository that came or went is named alone, and stands for all that is in it.
        folders = tuple(f"{name}/" for name in {*look.nested, *baseline.snapshot.nested} & {*paths})
        if folders:
            paths += [p for p in (*baseline.tests, *look.paths()) if p.startswith(folders)]
        scans = {}
        after: dict[str, Any] = {}
        for path in filter(may_hold_tests, paths):
            source = files.signature(self.project.root / path)
            known = self._scans.get(path)
            if known is None or known[0] != source:
                known = (source, scan_files(self.project.root, [path]))
            scans[path] = known
            after |= scans[path][1]
        self._scans = scans
        before = {path: baseline.tests[path] for path in paths if path in baseline.tests}
        definitions = alerts.current_definitions(self.project)
        history = evidence.tests()
        return tuple(alerts.find_alerts(before, after, history, approvals.definitions, definitions))
