"""Faults by the hundred: `uv run benchmarks/faults.py [KIND ...]`. Exits 1 if any did harm.

The kinds are limits, kills, full-disk, read-only, tiny and damage.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, closing, contextmanager
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from loopdeck.core.project import Project
from support import damage, git
from support.commands import call
from support.faults import WRITERS, Scene, read_only, without_privileges

Trials = Iterator[tuple[str, Callable[[], object]]]
PAGE = 4096
KEYS = [
    *(key for key in map(chr, range(32, 127)) if key not in "qeX"),  # those leave, or hold it up
    *"\r\t\x04\x15\x10",
    *(f"\x1b[{code}" for code in ("A", "B", "C", "D", "F", "H", "Z", "5~", "6~")),
    *(f"{panel}{key}" for panel in "1234" for key in "\rz/"),
]


@contextmanager
def new_scene(*, small_disk: bool = False) -> Iterator[Scene]:
    with tempfile.TemporaryDirectory(prefix="faults-") as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        (root := Path(scratch, "project")).mkdir()
        if small_disk:
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "faults", root], check=True)
        try:
            with closing(Scene(Project.at(root))) as scene, chdir(root):
                yield scene
        finally:
            if small_disk:
                subprocess.run(["umount", "--lazy", root], check=True)


def recover(scene: Scene, writer: str) -> None:
    """A run that was cut short, started again, still reaches a proven Done."""
    if writer == "run" and scene.loop.phase != "done":
        scene.faults, scene.prefix = {}, ()
        again = scene.attempt("run")
        assert again.acknowledged, again.said


def kills(options: argparse.Namespace) -> Trials:
    def kill(writer: str, touch: int, delay: float) -> None:
        with new_scene() as scene:
            scene.doom(touch, delay)
            scene.check(scene.attempt(writer))
            recover(scene, writer)

    for writer in options.writers:
        with new_scene() as scene:
            scene.doom(-1)
            assert scene.attempt(writer).acknowledged, writer
            touches = scene.touches()
        for _ in range(options.each):
            moment = random.randrange(touches), random.choice((0, random.random() / 200))
            yield f"{writer} at {moment}", partial(kill, writer, *moment)


def full_disk(options: argparse.Namespace) -> Trials:
    def fill(writer: str, free_pages: int) -> None:
        with new_scene(small_disk=True) as scene:
            ballast = scene.root / ".git" / "ballast"
            ballast.write_bytes(bytes((os.statvfs(scene.root).f_bavail - free_pages) * PAGE))
            attempt = scene.attempt(writer)
            ballast.unlink()
            scene.check(attempt)
            recover(scene, writer)

    for writer in options.writers:
        for pages in (0, 1, 2, 4, 8, *((12, 16, 24) if writer == "run" else ())):
            yield f"{writer} with {pages} pages free", partial(fill, writer, pages)


def read_only_folders(options: argparse.Namespace) -> Trials:
    def forbid(writer: str, folder: str) -> None:
        with new_scene() as scene:
            scene.prefix = without_privileges()
            with read_only(scene.root / folder):
                attempt = scene.attempt(writer)
            scene.check(attempt)

    for writer in options.writers:
        for folder in (".", ".loopdeck"):
            yield f"{writer} with {folder} read-only", partial(forbid, writer, folder)


def tiny(_: argparse.Namespace) -> Trials:
    def press(size: tuple[int, int]) -> None:
        with new_scene() as scene:
            scene.run()
            call(scene.project, "issue", "add", "Odd")
            with scene.dashboard(size=size) as screen:
                assert screen.shows("\x1b[?1049h")
                time.sleep(1)
                for key in (*KEYS, "X", "r"):
                    for keys in (key, "\t\x1b[B", "\x1b[27u", "\x1b[27u"):
                        screen.press(keys)
                        time.sleep(0.04)
                assert screen.process.poll() is None, screen.output[-3000:].decode(errors="replace")
                assert not (problems := screen.quit()), problems
            scene.wait_until_deserted()

    for size in ((1, 1), (2, 2), (1, 50), (200, 1), (5, 3), (12, 6), (20, 8), (39, 11)):
        yield f"{size[0]}×{size[1]}", partial(press, size)


def damaged_files(options: argparse.Namespace) -> Trials:
    def spoil(scene: Scene, path: Path, data: bytes) -> None:
        with damage.damaged(scene, {path: data}):
            damage.try_everything(scene)

    with new_scene() as scene:
        for path in damage.furnish(scene):
            if whole := path.read_bytes():
                forged = damage.forgeries(whole)
                forged = random.sample(forged, min(len(forged), options.each))
                for data in (*damage.wrecks(whole), *forged):
                    yield f"{path.name} as {data[:300]!r}", partial(spoil, scene, path, data)


def limits(_: argparse.Namespace) -> Trials:
    def exceed(files: dict[str, str], command: str, words: str) -> None:
        with new_scene() as scene:
            git.write(scene.root, files)
            scene.faults = {"DATA": 400 * 2**20}
            assert words in (said := scene.loopdeck(*command.split())[1]), said[-500:]
            scene.wait_until_deserted()

    def state(**fields: object) -> dict[str, str]:
        return {".loopdeck/loop.json": json.dumps({"task": "Goal", **fields})}

    many = [str(number) for number in range(100_001)]
    plan = "".join(f"- [ ] Task {name}\n" for name in many)
    cases = {
        "tasks": (state(tasks=many), "status", "the limit is 100,000"),
        "issues": (state(issues=many), "status", "the limit is 100,000"),
        "batches": (state(batches=[[name] for name in many]), "status", "the limit is 100,000"),
        "bytes": (state(notes="x" * 2**26), "status", "the limit is 64 MB"),
        "memory": (state(notes=[[]] * 10**7), "status", "not enough memory"),
        "iterations": ({}, "init Goal --max-iterations 256", "255"),
        "a message": ({}, f"say {'x' * 4001}", "4,000 characters"),
        "a plan": ({"plan.md": plan}, "import plan.md", "100,000"),
        "a log": ({"check.sh": "yes $(seq 100) | head -c 500000000"}, "verify", "tail"),
        "one line": ({"check.sh": "head -c 500000000 /dev/zero"}, "verify", "dropped"),
    }
    for name, case in cases.items():
        yield name, partial(exceed, *case)


KINDS = {
    "limits": limits,
    "kills": kills,
    "full-disk": full_disk,
    "read-only": read_only_folders,
    "tiny": tiny,
    "damage": damaged_files,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", default=list(KINDS))
    parser.add_argument("--writers", nargs="+", choices=WRITERS, default=WRITERS)
    parser.add_argument("--each", type=int, default=30, help="kills a writer, forgeries a file")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    if unknown := set(options.kinds) - set(KINDS):
        parser.error(f"no such kind: {', '.join(unknown)}")
    if "full-disk" in options.kinds and not os.environ.get("FAULTS_UNSHARED"):
        os.environ["FAULTS_UNSHARED"] = "1"  # the small disks are mounted where nobody sees them
        os.execvp("unshare", ["unshare", "-rm", sys.executable, *sys.argv])
    random.seed(options.seed)
    print(f"seed {options.seed}")
    harmful = 0
    for kind in options.kinds:
        tried, before = 0, harmful
        for name, trial in KINDS[kind](options):
            tried += 1
            try:
                trial()
            except Exception:
                harmful += 1
                print(f"{kind}: {name}\n{traceback.format_exc(limit=-3)}", flush=True)
        print(f"{kind}: {tried} tried, {harmful - before} did harm", flush=True)
    return int(harmful > 0)


if __name__ == "__main__":
    sys.exit(main())
