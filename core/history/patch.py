"""A unified diff that is put together piece by piece, and stops growing at a limit."""

import os
import re
import stat

from loopdeck.core.text import printable

MOST_BYTES = 2 * 2**20

_NEEDS_QUOTING = re.compile(rb'[\x00-\x1f\x7f"\\]')


class Patch:
    def __init__(self) -> None:
        self._notes: list[str] = []
        self._body = bytearray()

    @property
    def room(self) -> int:
        """One byte more than fits, which is how an overflow shows."""
        return max(MOST_BYTES + 1 - len(self._body), 0)

    def note(self, text: str) -> None:
        """A line above the diff. `git apply` passes over it."""
        self._notes.append(text)

    def add(self, data: bytes) -> None:
        self._body += data[: self.room]

    def add_untracked(self, root: str, path: str) -> None:
        """Git would need the file in an index, or a process for each."""
        try:
            mode, data = _read(os.path.join(root, path), max(self.room, 8000))
        except OSError as error:
            return self.note(f"{path} is new, and cannot be read: {error.strerror}.")
        old, new = (_quoted(side + os.fsencode(path)) for side in (b"a/", b"b/"))
        self.add(b"diff --git %s %s\nnew file mode %s\n" % (old, new, mode))
        if b"\0" in data[:8000]:  # git's own test
            self.add(b"Binary files /dev/null and %s differ\n" % new)
        elif data:
            lines = data.removesuffix(b"\n").split(b"\n")
            self.add(b"--- /dev/null\n+++ %s%s\n" % (new, b"\t" * (b" " in new)))
            self.add(b"@@ -0,0 +1,%d @@\n+%s\n" % (len(lines), b"\n+".join(lines)))
            self.add(b"" if data.endswith(b"\n") else b"\\ No newline at end of file\n")
        return None

    def whole(self) -> bytes:
        notes, body = self._notes, bytes(self._body)
        if not self.room:
            cut = f"Cut at {MOST_BYTES >> 20} MB. Use git for the rest."
            notes, body = [*notes, cut], body[: body.rfind(b"\n", 0, MOST_BYTES) + 1]
        elif not body:
            notes = [*notes, "No changes."]
        return "".join(f"# {printable(note)}\n" for note in notes).encode() + body


def _read(file: str, limit: int) -> tuple[bytes, bytes]:
    mode = os.lstat(file).st_mode
    if stat.S_ISLNK(mode):
        return b"120000", os.fsencode(os.readlink(file))
    with open(file, "rb") as source:
        return b"100755" if mode & 0o100 else b"100644", source.read(limit)


def _quoted(name: bytes) -> bytes:
    escaped = _NEEDS_QUOTING.sub(lambda match: b"\\%03o" % match[0][0], name)
    return name if escaped == name else b'"%s"' % escaped
