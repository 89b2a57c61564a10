"""A real dashboard on a pty, judged by its bytes alone, which keeps up with any amount of them."""

import os
import select
import subprocess
import sys
import termios
import threading
from contextlib import suppress

from support.commands import EXECUTABLE
from support.processes import TAKE_TERMINAL

_KEPT = 2**18
_ENTERED, _LEFT = b"\x1b[?1049h", b"\x1b[?1049l"  # the alternate screen


class Screen:
    def __init__(self, folder, *arguments, size=(160, 48), prefix=(), environment=None):
        self.output = b""
        self._arrived = threading.Condition()
        self._ended = False
        self._master, slave = os.openpty()
        self._modes = termios.tcgetattr(self._master)
        self.resize(*size)
        self.process = subprocess.Popen(
            [sys.executable, "-Sc", TAKE_TERMINAL, *prefix, EXECUTABLE, *arguments],
            cwd=folder,
            env=(environment or os.environ) | {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8"},
            stdin=slave,
        )
        os.close(slave)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def _read(self):
        with suppress(OSError):  # EIO, once the program has gone
            while not self._ended:
                if select.select([self._master], [], [], 0.05)[0]:
                    if not (data := os.read(self._master, 65536)):
                        break
                    with self._arrived:
                        self.output = self.output[-_KEPT:] + data
                        self._arrived.notify_all()
        with self._arrived:
            self._ended = True
            self._arrived.notify_all()

    def shows(self, text, timeout=20):
        """Wait for a text, or for any of a tuple of them."""

        def is_there():
            texts = (text,) if isinstance(text, str) else text
            return any(each.encode() in self.output for each in texts)

        with self._arrived:
            self._arrived.wait_for(lambda: is_there() or self._ended, timeout)
            return is_there()

    def press(self, keys):
        with suppress(OSError):  # it has been killed
            os.write(self._master, keys.encode())

    def resize(self, columns, rows):
        termios.tcsetwinsize(self._master, (rows, columns))

    def hang_up(self):
        """As when its pane is killed."""
        self._ended = True
        self._reader.join()
        if self._master is not None:
            os.close(self._master)
            self._master = None

    def quit(self):
        """End it as `kill` would, which no dialog can take for typing. Returns what is amiss."""
        self.process.terminate()
        status = self.process.wait(30)
        self._reader.join(5)
        restored = self.output.rfind(_LEFT) > self.output.rfind(_ENTERED)
        checks = {
            f"exit status {status}": status == 0,
            f"a traceback: {self.output[-3000:].decode(errors='replace')}": (
                b"Traceback" not in self.output
            ),
            "the terminal was not restored": (
                restored and termios.tcgetattr(self._master) == self._modes
            ),
        }
        return [problem for problem, holds in checks.items() if not holds]
