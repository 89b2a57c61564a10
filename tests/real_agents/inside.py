"""Runs in the sandbox, and starts there whatever the test asks for on standard input."""

import json
import socket
import subprocess
import sys
import threading
from pathlib import Path


def run(request):
    folder = Path(request["folder"])
    with (folder / "out").open("w") as out, (folder / "err").open("w") as err:
        status = subprocess.call(
            ["env", *request["command"]],  # so that a missing program is a status like any other
            env=request["environment"],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            start_new_session=True,
        )
    (folder / "status").write_text(str(status))


def main():
    channel = socket.socket(fileno=sys.stdin.fileno())
    # A socket stays in the network where it was made, so with this one the test can serve a model.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(channel, [b"."], [listener.fileno()])
    for line in channel.makefile():
        threading.Thread(target=run, args=[json.loads(line)], daemon=True).start()


if __name__ == "__main__":
    main()
