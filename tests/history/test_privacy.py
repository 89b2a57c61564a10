import pytest

from loopdeck.core.history.archive import list_archive
from loopdeck.core.report.privacy import Privacy
from loopdeck.core.supervisor import Supervisor
from support import proving
from support.commands import call, succeed
from support.driving import FIX
from support.git import git, write


def reports(project, *options):
    return "".join(succeed(project, "report", "--format", f, *options) for f in ("md", "html"))


def assert_kept_out(project, *secrets):
    """Of the loop as it is, and once it is archived."""
    for archived in (False, True):
        if archived:
            succeed(project, "init", "Another")
        options = ("--loop", list_archive(project)[0].name) if archived else ()
        shared, full = reports(project, *options), reports(project, *options, "--with-commands")
        assert [secret for secret in secrets if secret.lower() in shared.lower()] == []
        assert [secret for secret in secrets if secret not in full] == []


@pytest.mark.parametrize("named", [False, True])
def test_a_private_goal_stays_out_where_a_task_or_a_branch_repeats_it(site, named):
    Supervisor(site.project).begin("Log in as walrus and find the answer", private=True)
    site.agent(implement=FIX)
    site.run()
    git(site.root, "branch", "-m", "log-in-as-walrus-and")
    if named:
        succeed(site.project, "name", "Public work")
    assert "Done, verified" in reports(site.project)
    assert_kept_out(site.project, "walrus")


def test_a_handoff_keeps_its_command_its_log_and_its_paths_out(site):
    write(site.root, {"check.sh": "echo printed-narwhal; exit 1\n"})
    site.configure("", gate="DB=walrus sh check.sh --user pelican")
    site.plan(["T1", f"Read {site.root}/answer.txt and /home/ocelot/notes"])
    site.agent(implement=FIX, fix="echo more >> answer.txt")
    site.run(status=1)
    assert "Handed off" in (shared := reports(site.project))
    assert "Read answer.txt and [path]" in shared
    assert_kept_out(site.project, "walrus", "pelican", "narwhal", "ocelot", str(site.root))


def test_a_handoff_keeps_out_the_agents_last_output(site):
    site.plan(["T1", "Answer"])
    site.agent(implement="echo bad key walrus; exit 3")
    site.run(status=1)
    assert "exit status 3" in reports(site.project)
    assert_kept_out(site.project, "walrus")


def test_a_handoff_keeps_out_what_its_alert_quotes(site):
    write(site.root, {"check.sh": "pytest --user walrus\n"})
    site.configure("")
    site.plan(["T1", "Answer"])
    site.agent(implement="echo true > check.sh")
    site.run(status=1)
    assert "Handed off: the gates pass, but" in reports(site.project)
    assert_kept_out(site.project, "walrus")


@pytest.mark.parametrize("accepted", [False, True])
def test_alerts_keep_out_the_commands_and_scripts_that_they_quote(project, accepted):
    write(project.root, {"check.sh": "pytest --user narwhal\n"})
    proving.begin(project, tests="sh check.sh", lint="ruff check --user walrus")
    write(project.root, {"check.sh": "true\n"})
    proving.set_gates(project, tests="sh check.sh", lint="echo pelican")
    if accepted:
        succeed(project, "accept")
    assert ("Accepted alert" if accepted else "Open alert") in reports(project)
    assert_kept_out(project, "walrus", "narwhal", "pelican")


def test_an_issue_keeps_out_a_command_that_no_run_remembers(project):
    proving.begin(project, tests="no-such-walrus", lint="false pelican")
    assert call(project, "verify").status == 1
    proving.set_gates(project, tests="true")
    project.run_history.unlink()
    assert_kept_out(project, "walrus", "pelican")


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("Try hunter2 again", "Try [prompt] again"),
        ("the key AKIA1234AB…", "the key [prompt]…"),
        ("Send swordfish", "Send [prompt]"),
        ("DEPLOY_THE_BILLING_SERVICE now", "[prompt] now"),
        ("It ran with open-sesame", "It ran with [command]"),
        ("Fix tests/unit/test_api.py for python3", "Fix tests/unit/test_api.py for python3"),
        ("Add GET /api/users", "Add GET /api/users"),
        ("See /srv/app/a.py, ~/b and C:\\c", "See a.py, [path] and [path]"),
        ("See file:///srv/application/a.py", "See [path]"),
    ],
)
def test_secrets_are_recognised_in_part_and_other_text_is_left(text, shared):
    prompt = "Deploy the billing service with hunter2, AKIA1234ABCD5678; the password is swordfish"
    command = "API_TOKEN=open-sesame python3 -m pytest tests/unit/test_api.py"
    assert Privacy("/srv/app", [prompt], [command]).text(text) == shared
