"""Locks and whole-file writes that survive `kill -9`."""

import fcntl
import os
from binascii import crc32
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from loopdeck.core.errors import BadInput, Refused
from loopdeck.core.live.disk import lock
from loopdeck.core.live.disk import read_if_present as read_if_present
from loopdeck.core.live.disk import signature_of as signature_of
from loopdeck.core.project import Project

FORMAT_VERSION = "1"

Signature = tuple[int, int, int, int] | None


def signature(path: Path) -> Signature:
    """Changes whenever the file does. None if there is no such file."""
    try:
        return signature_of(path.stat())
    except OSError:
        return None


def replace(
    path: Path,
    data: bytes,
    *,
    only_if: Callable[[], bool] = lambda: True,
    over: Callable[[Path], bool] | None = None,
) -> bool:
    """Swap in new contents at once. `only_if` is asked at the last possible moment.

    `over` is asked afterwards, about the displaced file, which goes back if it is refused.

    The draft's name is fixed, so crashes leave one behind at most. In return, two processes must
    not write one path at the same time: hold a lock.
    """
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            if path.exists():
                os.fchmod(file.fileno(), path.stat().st_mode & 0o777)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if not only_if():
            return False
        if over:
            from loopdeck.core.store.exchange import exchange  # ctypes is slow to import

            if exchange(draft, path):
                return over(draft) or not exchange(draft, path)
        draft.replace(path)
        return True
    except OSError as error:
        if error.filename in (None, str(draft)):  # a failed write names no file
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def seal(path: Path, data: bytes) -> None:
    """Write what is loopdeck's alone, with a checksum, so that readers can trust its shape."""
    replace(path, b"%b\n%08x\n" % (data, crc32(data)))


def read_sealed(path: Path) -> bytes | None:
    """None if the file is absent, or is not as `seal` wrote it."""
    data, _, checksum = (read_if_present(path) or b"").rstrip().rpartition(b"\n")
    return data if checksum == b"%08x" % crc32(data) else None


@contextmanager
def locked(path: Path, *, patience: float, busy: str) -> Iterator[None]:
    """Hold a lock that the kernel frees if its holder dies. Refuses with `busy` on waiting out."""
    with path.open("ab") as file:
        if not lock(file.fileno(), patience):
            raise Refused(busy)
        yield


def is_locked(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def check_format(project: Project) -> None:
    """Refuse a store that a later loopdeck laid out."""
    path = project.store / "version"
    found = (read_if_present(path, 64) or b"").decode(errors="replace").strip()
    if found and not found.isdecimal():
        raise BadInput(f"{path.relative_to(project.root)} is damaged. Delete it, and try again.")
    if found not in ("", FORMAT_VERSION):
        raise BadInput(
            f"{project.store.name} has format version {found[:20]}, and this loopdeck reads "
            f"version {FORMAT_VERSION}. Upgrade loopdeck."
        )


def prepare_store(project: Project) -> None:
    """Make the store's directory, which ignores itself in git and names its format."""
    check_format(project)
    project.store.mkdir(exist_ok=True)
    for name, text in ((".gitignore", "*\n"), ("version", f"{FORMAT_VERSION}\n")):
        if not read_if_present(project.store / name, 1):
            (project.store / name).write_text(text)
    if not project.onlookers.exists():  # closing it would give up this process's place in it
        project.onlookers.touch()


@contextmanager
def store_lock(project: Project) -> Iterator[None]:
    """Held for every write of the state and the ledger."""
    prepare_store(project)
    busy = "Another loopdeck has held the store's lock for 30 seconds. Is it suspended?"
    with locked(project.store / "lock", patience=30, busy=busy):
        yield
