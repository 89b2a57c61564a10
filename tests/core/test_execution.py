import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from loopdeck.core.verify import execution
from support.processes import DETACH, Playground, gone, sleeper, stubborn
from support.waiting import wait_for


@pytest.fixture
def playground(project):
    with closing(Playground(project)) as playground:
        yield playground


linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def start(project):
    """Runs a command in a thread. The future has the `log` and the `stop` event."""
    events = []

    def start(command, timeout=300):
        events.append(cancel := threading.Event())
        log = project.root / f"{len(events)}.log"
        environment = {"PATH": os.environ["PATH"], "GIVEN": "yes"}
        options = {"environment": environment, "log": log, "timeout": timeout, "cancel": cancel}
        future = pool.submit(execution.execute, project, command, **options)
        future.log, future.stop = log, cancel
        return future

    with ThreadPoolExecutor(4) as pool:
        yield start
        for event in events:
            event.set()


def test_appends_both_streams_and_reports_the_status(project, start):
    (project.root / "1.log").write_text("earlier\n")
    run = start("echo $GIVEN; pwd >&2; cat; (: </dev/tty) 2>/dev/null || echo no tty; exit 3")
    result = run.result()
    assert (result.status, result.ending, result.dropped, result.strays) == (3, "exited", 0, 0)
    assert run.log.read_text() == f"earlier\nyes\n{project.root}\nno tty\n"
    assert list(project.processes.iterdir()) == []


def test_a_signal_is_reported_as_a_shell_would(start):
    assert start("kill -9 $$").result().status == 137


def test_output_appears_as_it_comes_and_cancel_ends_the_tree(start, playground):
    run = start(f"printf partial; ({DETACH} {sleeper('a')} &); {stubborn('b')}")
    processes = [playground.process(name, "sleep") for name in "ab"]
    wait_for(lambda: run.log.read_text() == "partial")
    run.stop.set()
    assert (run.result().status, run.result().ending) == (None, "cancelled")
    assert gone(*processes)


@pytest.mark.parametrize("command", ["sleep 300", "exec >&- 2>&-; sleep 300", "yes"])
def test_times_out(start, command):
    result = start(command, timeout=0.1).result()
    assert (result.status, result.ending) == (None, "timeout")


@pytest.mark.parametrize(
    "prefix",
    ["", "env -i", DETACH, pytest.param(f"env -i {DETACH}", marks=linux_only)],
    ids=["plain", "unmarked", "detached", "both"],
)
def test_ends_its_own_strays_and_no_others(project, start, playground, prefix):
    start(f"({prefix} {sleeper('other')} &); sleep 300")
    run = start(f"({prefix} {sleeper('own')} &); until [ -e go ]; do sleep 0.01; done")
    other, own = (playground.process(name, "sleep") for name in ("other", "own"))
    (project.root / "go").touch()
    assert (run.result().status, run.result().strays) == (0, 1)
    assert gone(own)
    assert not gone(other)


def test_an_editor_run_by_a_gate_is_not_the_users(start, playground):
    run = start(f"{sleeper('editor', playground.impostor('nvim'))} & wait")
    editor = playground.process("editor", "nvim")
    run.stop.set()
    run.result()
    assert gone(editor)


def test_a_flood_keeps_whole_lines_of_its_tail(start, monkeypatch):
    monkeypatch.setattr(execution, "LOG_LIMIT", 100_000)
    run = start("seq 99999")
    dropped = run.result().dropped
    everything = "".join(f"{number}\n" for number in range(1, 100_000))
    notice, _, kept = run.log.read_text().partition("\n")
    assert f"{dropped:,} bytes" in notice
    assert kept == everything[dropped:]
    assert everything[dropped - 1] == "\n"
    assert run.log.stat().st_size <= 100_000


def test_a_flood_without_lines_is_bounded_too(start, monkeypatch):
    monkeypatch.setattr(execution, "LOG_LIMIT", 100_000)
    run = start("head -c 500000 /dev/zero")
    assert run.result().dropped + run.log.read_bytes().count(0) == 500_000
    assert run.log.stat().st_size <= 100_000


def test_a_log_that_cannot_be_written_ends_the_command(project, start, playground, monkeypatch):
    def fail(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("loopdeck.core.store.capped_log.replace", fail)
    run = start(f"{sleeper('a')} & until [ -e go ]; do sleep 0.01; done; yes")
    child = playground.process("a", "sleep")
    (project.root / "go").touch()
    with pytest.raises(OSError, match="No space"):
        run.result()
    assert gone(child)
