"""What a power cut, an editor or another program may leave in a store's files."""

import json
import shutil
from contextlib import contextmanager

from loopdeck.agents.hooks.entry import answer
from loopdeck.core.feed import Feed
from loopdeck.core.live.state import Changing
from support.commands import succeed

_STRANGERS = (None, "x", -1, 1e300, [[]], {"x": 1})


def furnish(scene):
    """Use every feature, so that the store has one of each file."""
    project = scene.project
    scene.run()
    succeed(project, "init", "Find another")
    (plan := scene.notes / "plan.md").write_text("- [ ] Answer\n")
    for line in (f"import {plan}", "task add T9 Old", "task edit T9 --touches a", "verify"):
        succeed(project, *line.split())
    scene.hook("after_todos")
    scene.hook("before_shell")
    scene.wait_until_deserted()
    succeed(project, "say", "Hello")
    with Changing(project.store) as live:
        live.report("edit", "claude", session="one", paths=["a"], counts=True, red=False)
    (project.store / "hook-fault").write_text("It failed")
    return sorted(path for path in project.store.rglob("*") if path.is_file())


def wrecks(data):
    """Of a whole file."""
    return [b"", data[: len(data) // 2], b"\xff\x00\x1b[2J\n" * 3, b"[]\n", b"[" * 100_000 + b"\n"]


def forgeries(data):
    """Still JSON, but with one value of the first line or document replaced."""
    for head, _, rest in ((data, b"", b""), data.partition(b"\n")):
        try:
            document = json.loads(head)
        except ValueError:
            continue
        return [json.dumps(each).encode() + b"\n" + rest for each in _variants(document)]
    return []


def _variants(value):
    yield from (stranger for stranger in _STRANGERS if stranger != value)
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from ({**value, key: each} for each in _variants(inner))
    elif isinstance(value, list):
        for n, inner in enumerate(value[:4]):
            yield from ([*value[:n], each, *value[n + 1 :]] for each in _variants(inner))


@contextmanager
def damaged(scene, contents):
    """The store with these files replaced, and afterwards as it was."""
    store, spare = scene.project.store, scene.notes / "spare"
    shutil.copytree(store, spare)
    try:
        for path, data in contents.items():
            path.write_bytes(data)
        yield
    finally:
        shutil.rmtree(store)
        spare.rename(store)


def try_everything(scene):
    """What a dashboard, a hook and the commands do. The working directory is the project's."""
    feed = Feed(scene.project, read_only=True)
    feed.glance()
    feed.survey_tree()
    feed.glance()
    reply = answer("claude", scene.hooks.payload("before_write").encode())
    assert "failed" not in json.dumps(reply) or "format version" in json.dumps(reply), reply
    scene.try_every_command()
