"""A file's content as git would name it, read again only when the file may have changed."""

import hashlib
import os
import stat
import time

LARGEST_HASHED = 64 * 2**20  # a larger file is known by its size and time
_SETTLED_NS = 50_000_000  # within a tick of the file system's clock, a rewrite may not show


class Hasher:
    def __init__(self, root: str) -> None:
        self._root = root + "/"
        self.known: dict[str, tuple[str, str]] = {}  # path: the stat that was seen, its blob

    def blob(self, path: str, algorithm: str = "sha1") -> str:
        """`MODE HASH`, or empty if there is no such file."""
        try:
            facts = os.lstat(self._root + path)
        except OSError:
            return ""
        seen = f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"
        if (known := self.known.get(path)) and known[0] == seen:
            return known[1]
        settled = time.time_ns() - facts.st_ctime_ns > _SETTLED_NS
        try:
            blob = self._read(self._root + path, facts, algorithm)
        except OSError:
            blob = f"unreadable {seen}"
        self.known[path] = (seen if settled else "", blob)
        return blob

    @staticmethod
    def _read(file: str, facts: os.stat_result, algorithm: str) -> str:
        if stat.S_ISLNK(facts.st_mode):
            mode, data = "120000", os.fsencode(os.readlink(file))
        elif not stat.S_ISREG(facts.st_mode):
            return ""
        elif facts.st_size > LARGEST_HASHED:
            return f"large {facts.st_size} {facts.st_mtime_ns}"
        else:
            with open(file, "rb", buffering=0) as source:
                mode, data = "100755" if facts.st_mode & 0o100 else "100644", source.read()
        digest = hashlib.new(algorithm, b"blob %d\0" % len(data))
        digest.update(data)
        return f"{mode} {digest.hexdigest()}"
