"""A dashboard is never still without saying so, and fits any terminal."""

import asyncio
import gc
import weakref
from contextlib import contextmanager

import pytest

from loopdeck.core.clock import Clock
from loopdeck.core.feed import Feed
from loopdeck.core.watcher import Watcher
from loopdeck.tui.actions import ACTIONS
from loopdeck.tui.app import Dashboard
from loopdeck.tui.banner import notices
from support.commands import succeed
from support.waiting import wait_for


@contextmanager
def watched(feed):
    views = [feed.look()]
    (watcher := Watcher(feed, views.append)).start()
    try:
        yield lambda: views[-1]
    finally:
        watcher.end()


@pytest.mark.parametrize("step", ["_look_at_runs", "_look_at_gates", "survey_tree", "survey_basis"])
def test_a_step_that_raises_is_shown_until_it_works_again(project, monkeypatch, step):
    def fail():
        raise ZeroDivisionError

    monkeypatch.setattr("loopdeck.core.watcher._RETRY", 0.05)
    monkeypatch.setattr("loopdeck.core.watcher._TREE_POLL", 0.05)
    succeed(project, "init", "Goal")
    with watched(feed := Feed(project)) as latest:
        setattr(feed, step, fail)
        (notice,) = wait_for(lambda: notices(latest(), Clock()))
        assert "ZeroDivisionError" in notice.text
        succeed(project, "task", "add", "T1", "Work")
        wait_for(lambda: latest().loop.tasks)
        delattr(feed, step)
        wait_for(lambda: latest().trouble is None)


def test_every_action_works_in_a_terminal_of_one_cell(project):
    succeed(project, "init", "Goal")
    succeed(project, "task", "add", "T1", "Work")
    succeed(project, "issue", "add", "Odd")

    async def try_each():
        async with (app := Dashboard(project)).run_test(size=(1, 1)) as pilot:
            for id in ACTIONS:
                if id not in ("quit", "stop", "edit"):
                    await app.action_do(id)
                    await pilot.pause(0)
                    while len(app.screen_stack) > 1:
                        await app.pop_screen()
            await pilot.press("ctrl+x", "enter")
            await asyncio.to_thread(wait_for, project.stop_flag.exists)
        return app.return_code

    assert not asyncio.run(try_each())


def test_what_a_closed_sheet_drew_is_freed(project):
    succeed(project, "init", "Goal")

    async def open_and_close():
        async with (app := Dashboard(project)).run_test() as pilot:
            await pilot.press("?")
            caches = [weakref.ref(widget._styles_cache) for widget in app.screen.query("*")]
            await pilot.press("escape")

            def are_freed():
                gc.collect()
                return not any(cache() for cache in caches)

            return bool(caches) and await asyncio.to_thread(wait_for, are_freed)

    assert asyncio.run(open_and_close())
