"""Brings a fault on any Python that starts with this folder on its path."""

import os
import resource
import signal
import sys
import threading
import time
from itertools import count

_TOUCHES = ("open", "os.rename", "os.remove", "os.mkdir", "subprocess.Popen")


def _kill_at(fatal, delay, tally):
    """`kill -9` at the nth touch of the project, or a moment later. Each adds a byte to `tally`."""
    root, touches = os.getcwd(), count()
    descriptor = os.open(tally, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def audit(event, arguments):
        if event in _TOUCHES and root in str(arguments):
            os.write(descriptor, b".")
            if next(touches) == fatal:
                threading.Timer(delay, die).start() if delay else die()

    sys.addaudithook(audit)


def _shift_clock(path):
    """By the seconds that the file holds at each reading."""
    real = time.time

    def shifted():
        with open(path) as file:
            return real() + float(file.read())

    time.time, time.time_ns = shifted, lambda: int(shifted() * 1e9)


if doom := os.environ.pop("FAULT_KILL", ""):  # its children are spared
    fatal, delay, tally = doom.split(" ", 2)
    _kill_at(int(fatal), float(delay), tally)
if clock := os.environ.get("FAULT_CLOCK"):
    _shift_clock(clock)
for name in ("FSIZE", "DATA"):
    if limit := os.environ.get(f"FAULT_{name}"):
        sys.dont_write_bytecode = True  # Python would keep a cache that was cut short
        resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (int(limit), int(limit)))
