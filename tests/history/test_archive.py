import json
import shutil

import pytest

from loopdeck import LoopPhase
from loopdeck.core.errors import BadInput
from loopdeck.core.history.archive import archived_view, list_archive
from loopdeck.core.history.diffs import diff_of
from loopdeck.core.store.journal import parse_event
from loopdeck.core.store.store import Store
from loopdeck.core.supervisor import Supervisor
from loopdeck.core.verify.proof import Proof
from support import git, scenes
from support.commands import snapshot, succeed, write_file


def archive(project):
    Supervisor(project).init("The next thing")
    return archived_view(project, list_archive(project)[0].name)


def activity(view):
    return [parse_event(line).text for line in view.journal]


def test_an_archived_loop_keeps_its_own_history_whatever_happens_later(project):
    Supervisor(project).init("The first thing")
    scenes.done(project)
    visits = Store(project).read().notes.visits
    name = archive(project).name
    (project.root / "api/bucket.py").write_text(scenes.BUCKET)
    scenes.run_gates(project)
    for path in (project.journal, project.run_history):
        path.unlink()
    shutil.rmtree(project.store / "evidence")
    before = snapshot(project.root)
    view = archived_view(project, name)
    assert (view.proof, view.done_unverified) == (Proof.VERIFIED, False)
    assert [run.green for run in view.runs] == [False, True]
    assert view.notes.visits == visits
    assert activity(view)[0].startswith("began “Add rate limiting")
    assert not any("thing" in text for text in activity(view))
    assert snapshot(project.root) == before


@pytest.mark.parametrize(
    ("scene", "proof"),
    [
        (scenes.stale, Proof.STALE),
        (scenes.weakened, Proof.WEAKENED),
        (scenes.forced, Proof.RED),
        (scenes.done_unverified, Proof.REPORTED),
    ],
)
def test_the_proof_is_the_one_at_archiving(project, scene, proof):
    scene(project)
    view = archive(project)
    assert view.proof is list_archive(project)[0].proof is proof
    assert bool(view.survey.alerts) == (proof is Proof.WEAKENED)
    assert (view.notes.forced == "Shipping for the demo") == (scene is scenes.forced)


@pytest.mark.parametrize("damage", [None, b"", b"{}\n[]\n", b"\xff"])
def test_without_a_sound_record_no_proof_is_claimed(project, damage):
    scenes.done(project)
    archive(project)
    [record] = (project.store / "history").iterdir()
    record.unlink() if damage is None else record.write_bytes(damage)
    [listed] = list_archive(project)
    assert (listed.phase, listed.done, listed.total) == (LoopPhase.DONE, 6, 6)
    assert listed.proof is archived_view(project, listed.name).proof is None
    assert "Done, proof unknown" in succeed(project, "report", "--loop", listed.name)


def test_a_loop_that_earned_done_stays_verified_after_a_switch_of_branch(project):
    git.git(project.root, "init", "-b", "main")
    project.settings.write_text('[gates]\ntests = "true"')
    git.commit(project.root)
    succeed(project, "init", "Goal")
    git.git(project.root, "switch", "-c", "work")
    git.write(project.root, {"new.py": "made = 1\n"})
    git.commit(project.root)
    succeed(project, "verify")
    succeed(project, "phase", "done")
    git.git(project.root, "switch", "main")
    view = archive(project)
    assert (view.proof, view.done_unverified) == (Proof.VERIFIED, False)
    assert "+made = 1" in diff_of(view, None).decode()


def test_loops_that_an_agent_replaced_are_archived_in_order_with_their_activity(project):
    Supervisor(project).init("One")
    write_file(project, {"id": "2", "task": "Two"})
    Supervisor(project).init("Three")
    assert [loop.goal for loop in list_archive(project)] == ["Two", "One"]
    assert activity(archived_view(project, "one")) == ["began “One”, now in Design"]
    assert activity(archived_view(project, "two")) == ["began “Two”, now in Design"]


def test_the_list_hides_private_goals_and_passes_over_broken_files(project):
    assert "No loop" in succeed(project, "archive")
    Supervisor(project).begin("Use hunter2", private=True)
    Supervisor(project).init("Clear \x1b[2J it")
    project.state.write_text("{")
    Supervisor(project).restore()
    archive(project)
    listed = json.loads(succeed(project, "archive", "--json"))
    assert [loop["goal"] for loop in listed] == ["Clear \x1b[2J it", ""]
    out = succeed(project, "archive")
    assert "(private)" in out
    assert "hunter2" not in out
    assert "\x1b" not in out
    assert archived_view(project, listed[1]["name"]).public_goal == ""


@pytest.mark.parametrize(("name", "why"), [("../loop", "No archived"), ("work", "several")])
def test_a_name_must_fit_one_archived_loop(project, name, why):
    for goal in ("Work a", "Work b", "Work c"):
        Supervisor(project).init(goal)
    with pytest.raises(BadInput, match=why):
        archived_view(project, name)
