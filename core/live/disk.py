"""The few ways in which a hook touches files. The store builds on them too."""

import errno
import fcntl
import json
import os
import time
from stat import S_ISREG

STORE_NAME = ".loopdeck"
WORKTREES = ".loopdeck-work"  # beside the store, which an agent may not write
STATE_NAME = "loop.json"
STOP_FLAG = "STOP"
NO_REASON = "no reason given"
JOURNAL, OLDER_JOURNAL = "journal.jsonl", "journal.1.jsonl"
MOST_JOURNAL_BYTES = 2 * 2**20  # of each of the two generations
MOST_NOTE_BYTES = 65_536  # of a file that holds a few words, such as the stop flag
# What taking JSON apart can raise, if someone else has written it.
DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
_MOST_BYTES = 256 * 2**20  # the largest ledger, with two loops and its notes, is well under
_LONGEST_TEXT = 1000


def timestamp(moment: float | None = None) -> str:
    """A moment, by default now, in RFC 3339."""
    seconds, fraction = divmod(round((time.time() if moment is None else moment) * 1e6), 10**6)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{fraction:06}+00:00"


def read_if_present(path: "str | os.PathLike[str]", first: int = -1) -> bytes | None:
    """All of a file, or its `first` bytes. Never waits for a pipe, or fills the memory."""
    try:
        with open(path, "rb", opener=lambda at, how: os.open(at, how | os.O_NONBLOCK)) as file:
            stat = os.fstat(file.fileno())
            if not S_ISREG(stat.st_mode) and not os.path.samestat(stat, os.stat(os.devnull)):
                raise OSError(errno.EINVAL, "Not a regular file", path)
            if first < 0 and stat.st_size > _MOST_BYTES:
                raise OSError(errno.EFBIG, os.strerror(errno.EFBIG), path)
            return file.read(first)
    except (FileNotFoundError, NotADirectoryError):
        return None


def stop_reason(store: "str | os.PathLike[str]") -> str | None:
    """The reason, while the stop flag is up."""
    try:
        flag = read_if_present(path := f"{store}/{STOP_FLAG}", MOST_NOTE_BYTES)
    except OSError:
        if not os.path.lexists(path):
            raise
        return NO_REASON  # a flag that cannot be read is still up
    return None if flag is None else flag.decode(errors="replace").strip() or NO_REASON


def put(path: str, document: object) -> None:
    """Replace a file of JSON at once, without waiting for the disk. Hold a lock."""
    with open(draft := f"{path}.draft", "wb") as file:
        file.write(json.dumps(document, default=vars).encode())
    os.replace(draft, path)


def keep(store: str, name: str, document: object) -> None:
    """Cache what can be worked out again. If another writer is at it, or it fails, go without."""
    try:
        with open(f"{store}/{name}.lock", "ab") as file:
            if lock(file.fileno(), 0):
                put(f"{store}/{name}.json", document)
    except OSError:
        pass


def kept(store: str, name: str) -> bytes:
    try:
        return read_if_present(f"{store}/{name}.json") or b""
    except OSError:
        return b""


def signature_of(stat: os.stat_result) -> tuple[int, int, int, int]:
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def lock(descriptor: int, patience: float) -> bool:
    """Take a lock that lasts until the file is closed. False on waiting out."""
    deadline = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.002)
        else:
            return True


def journal_line(at: str, who: str, kind: str, text: str, by: str = "") -> bytes:
    if len(text) > _LONGEST_TEXT:
        text = text[: _LONGEST_TEXT - 1] + "…"
    event = {"at": at, "who": who, "kind": kind, "text": text}
    return json.dumps({**event, "by": by} if by else event).encode()


def append_to_journal(store: str, lines: list[bytes]) -> None:
    """Appending needs no lock. Only setting a full journal aside does."""
    path, data = f"{store}/{JOURNAL}", b"\n".join(lines) + b"\n"
    with open(path, "a+b", buffering=0) as file:
        if (size := file.tell()) and os.pread(file.fileno(), 1, size - 1) != b"\n":
            data = b"\n" + data
        file.write(data)
        if size + len(data) > MOST_JOURNAL_BYTES and lock(file.fileno(), 0):
            try:
                if os.path.samestat(os.fstat(file.fileno()), os.stat(path)):
                    os.replace(path, f"{store}/{OLDER_JOURNAL}")
            except FileNotFoundError:
                pass  # another writer has just done it
