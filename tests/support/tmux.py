import os
import shlex
import subprocess
import tempfile

from support.waiting import wait_for


class Tmux:
    """A tmux server of the test's own, with one pane."""

    def __init__(self, tmp_path):
        # A socket's path must be short, which a test's own folder may not be.
        self._folder = tempfile.TemporaryDirectory(prefix="tmux-")
        settings = tmp_path / "tmux.conf"
        settings.write_text("set -g status off\nset -g escape-time 0\nset -g remain-on-exit on\n")
        self._base = ["tmux", "-u", "-S", f"{self._folder.name}/socket", "-f", str(settings)]

    def run(self, *arguments, check=True):
        outer = ("TMUX", "COLUMNS", "LINES")
        environment = {name: value for name, value in os.environ.items() if name not in outer}
        command = [*self._base, *map(str, arguments)]
        return subprocess.run(
            command, env=environment, capture_output=True, encoding="utf-8", check=check
        ).stdout

    def start(self, command, cwd, size=(120, 36)):
        line = command if isinstance(command, str) else f"exec {shlex.join(map(str, command))}"
        self.run("new-session", "-d", "-x", size[0], "-y", size[1], "-c", cwd, line)

    def attach_command(self, session):
        """For a pane that shows another session as a client would, status bar and all."""
        return shlex.join(["env", "TMUX=", *self._base, "attach", "-t", session])

    def keys(self, *keys):
        self.run("send-keys", *keys)

    def text(self):
        return self.run("capture-pane", "-p")

    def wait_text(self, text, timeout=30):
        wait_for(lambda: text in self.text(), timeout, explain=self.text)

    def wait_no_text(self, text):
        wait_for(lambda: text not in self.text(), explain=self.text)

    def ask(self, variable):
        return self.run("display-message", "-p", f"#{{{variable}}}").strip()

    def kill(self):
        self.run("kill-server", check=False)
        self._folder.cleanup()
