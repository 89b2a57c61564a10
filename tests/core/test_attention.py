import json

from loopdeck.core import recovery
from loopdeck.core.attention import Attention, run_command
from loopdeck.core.feed import Feed
from loopdeck.core.stop import emergency_stop
from loopdeck.core.supervisor import Supervisor
from support import scenes
from support.commands import history
from support.hooks import Cli


class Watching:
    def __init__(self, project):
        self.feed = Feed(project, read_only=True)
        self.attention = Attention(self.feed.look())

    def news(self):
        found = self.attention.news(self.feed.look())
        self.feed.survey_tree()
        return found + self.attention.news(self.feed.look())

    def kinds(self):
        return [need.kind for need in self.news()]


def test_each_event_is_told_once_and_none_from_before(project):
    scenes.weakened(project)
    watching = Watching(project)
    assert watching.kinds() == []
    for _ in range(2):
        recovery.hand_off(project, "stuck")
        assert (watching.kinds(), watching.kinds()) == (["handoff"], [])
        Supervisor(project).resume()
        assert watching.kinds() == []
    Cli(project).send("permission_request")
    assert watching.kinds() == ["permission"]
    emergency_stop(project, "operator")
    assert (watching.kinds(), watching.kinds()) == (["stop"], [])


def test_an_alert_and_done(project, tmp_path):
    (tmp_path / "other").mkdir()
    for scene, place, headline in (
        (scenes.weakened, project, "Alert"),
        (scenes.done, project.at(tmp_path / "other"), "Done, verified"),
    ):
        watching = Watching(place)
        scene(place)
        assert [need.headline for need in watching.news()] == [headline]


def test_the_command_runs_once_and_gets_the_details_as_data(project, tmp_path):
    Supervisor(project).begin("the password is hunter2", private=True)
    pair, log = [Watching(project), Watching(project)], tmp_path / "log"
    reason = f"'; touch {tmp_path}/ran; $(touch {tmp_path}/ran) \"x"
    emergency_stop(project, "operator", reason)
    for watching in pair:
        (need,) = watching.news()
        run_command(
            f'echo "$LOOPDECK_EVENT" >> {log}; cat >> {log}; false', need, watching.feed.view
        )

    event, details = log.read_text().splitlines()
    assert (event, json.loads(details)["detail"]) == ("stop", reason)
    assert "hunter2" not in details
    assert not (tmp_path / "ran").exists()
    assert history(project)[-1][1] == "your notify.command exited with status 1"
