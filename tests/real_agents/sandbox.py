"""A machine for one test: its own loopback, processes, /tmp and HOME, and the rest read-only."""

import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support.commands import Result
from support.waiting import wait_for

HOME = Path("/home/dev")
PROJECT = HOME / "project"

_CHECKOUT = Path(__file__).resolve().parents[2]
_SYSTEM = ["/usr", "/bin", "/sbin", "/lib", "/lib64"]
_SYSTEM += ["/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs"]  # no CLI's settings


@dataclass
class Process:
    folder: Path

    def read(self, name):
        path = self.folder / name
        return path.read_text(errors="replace") if path.exists() else ""

    @property
    def running(self):
        return not self.read("status")

    def output(self):
        return f"{self.read('out')[-3000:]}\n{self.read('err')[-3000:]}"

    def wait(self, timeout=120):
        wait_for(lambda: not self.running, timeout, explain=self.output)
        return Result(int(self.read("status")), self.read("out"), self.read("err"))


class Sandbox:
    """`home` appears inside as HOME. `programs` maps names to the files under `packages` to run."""

    def __init__(self, home, packages, programs):
        self.home = home
        self.project = home / PROJECT.name
        self.project.mkdir(parents=True)
        self.processes = []
        self.environment = {
            "HOME": str(HOME),
            "PATH": f"/opt/bin:{Path(sys.executable).parent}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
        }
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._bwrap = subprocess.Popen(self._command(packages, programs), stdin=theirs, env={})
        _, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
        assert descriptors, "the sandbox did not start"
        self.listener = socket.socket(fileno=descriptors[0])  # on the sandbox's loopback

    def _command(self, packages, programs):
        passwd = self.home / ".passwd"
        passwd.write_text(f"dev:x:1000:1000::{HOME}:/bin/bash\n")
        node = Path(shutil.which("node")).resolve()
        python = Path(os.path.realpath(sys.executable)).parents[1]
        shared = [*_SYSTEM, node, node.parents[1] / "lib", python, sys.base_prefix, sys.prefix]
        command = [shutil.which("bwrap"), "--unshare-all", "--die-with-parent", "--new-session"]
        command += ["--uid", "1000", "--gid", "1000", "--cap-drop", "ALL"]
        command += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        command += ["--bind", self.home, HOME, "--ro-bind", passwd, "/etc/passwd"]
        for path in (*shared, _CHECKOUT, packages):
            command += ["--ro-bind-try", path, path]
        for name, path in {"node": node, **programs}.items():
            command += ["--symlink", path, f"/opt/bin/{name}"]
        inside = Path(__file__).resolve().with_name("inside.py")
        return [*command, "--chdir", PROJECT, sys.executable, "-I", inside]

    def write(self, name, content):
        """Write text, or anything else as JSON, to a path relative to HOME."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def start(self, *command):
        """Start a command in the project."""
        name = f".processes/{len(self.processes)}"
        process = Process(self.home / name)
        process.folder.mkdir(parents=True)
        self.processes.append(process)
        request = {"command": command, "environment": self.environment, "folder": str(HOME / name)}
        self._channel.sendall(json.dumps(request).encode() + b"\n")
        return process

    def succeed(self, *command):
        result = self.start(*command).wait()
        assert result.status == 0, result.out + result.err
        return result.out

    def close(self):
        """The sandbox's first process ends, and the kernel ends the others with it."""
        self._channel.close()
        self.listener.close()
        self._bwrap.wait(30)
