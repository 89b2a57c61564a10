"""A file that grows by appending and, past its limit, keeps only its latest half."""

from pathlib import Path

from loopdeck.core.store.files import replace


class CappedLog:
    def __init__(self, path: Path, limit: int) -> None:
        self.dropped = 0
        self._path, self._limit = path, limit
        self._file = path.open("a+b")
        self._notice = b""

    def write(self, data: bytes) -> None:
        self._file.write(data)
        self._file.flush()
        if self._file.tell() > self._limit:
            self._cut()

    def close(self) -> None:
        self._file.close()

    def _cut(self) -> None:
        size = self._file.tell()
        self._file.seek(size - self._limit // 2)
        tail = self._file.read()
        # Where one line fills the whole half, part of it is better than nothing.
        tail = tail.partition(b"\n")[2] or tail
        self.dropped += size - len(tail) - len(self._notice)
        self._notice = f"[loopdeck dropped the first {self.dropped:,} bytes of output]\n".encode()
        replace(self._path, self._notice + tail)
        self._file.close()
        self._file = self._path.open("a+b")
