"""What real tools printed, kept in `tests/fixtures/output/TOOL/CASE.txt`.

A fixture is one file: the command and its status, then the log, the files left in the scratch
folder, and the project's files. To record one, run this in a small broken project:

    PYTHONPATH=REPO/tests REPO/.venv/bin/python -m support.outputs TOOL/CASE 'COMMAND' [FILE...]

Each FILE of the project is kept whole, and others that the output names are kept empty.
`--plain` before the name leaves the command uninstrumented.
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from loopdeck.core.verify.gates import Gate
from loopdeck.core.verify.logs import plain
from loopdeck.core.verify.readers.instruments import instrument
from loopdeck.core.verify.report import Output

FIXTURES = Path(__file__).parents[1] / "fixtures" / "output"


def fixture_names():
    return sorted(f"{path.parent.name}/{path.stem}" for path in FIXTURES.glob("*/*.txt"))


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def load_output(name, folder, gate=Gate.TESTS):
    """The fixture `TOOL/CASE`, as if it had just run in `folder/project`."""
    root, scratch = folder / "project", folder / "scratch"
    root.mkdir(parents=True, exist_ok=True)
    scratch.mkdir(exist_ok=True)
    text = (FIXTURES / f"{name}.txt").read_text()
    text = re.sub(r"(?<![\w.-])/(project|scratch)\b", lambda found: f"{folder}{found[0]}", text)
    header, *parts = re.split(r"(?m)^-- (log|project/.+|scratch/.+) --\n", text)
    fields = dict(line.split(": ", 1) for line in header.splitlines())
    files = dict(zip(parts[::2], parts[1::2], strict=True))
    log = files.pop("log")
    started = time.time()
    write_files(folder, files)
    status = None if fields["status"] == "None" else int(fields["status"])
    return Output(gate, fields["command"], status, log, False, root, scratch, started)


def run_for_real(command, root, scratch, environment=None, *, instrumented=True, gate=Gate.TESTS):
    """Run `command` as a gate is run. By default it finds the tools that are beside this Python."""
    if environment is None:
        environment = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    scratch.mkdir(parents=True, exist_ok=True)
    real = command
    if instrumented:
        real, environment = instrument(command, environment, root, scratch)
    started = time.time()
    done = subprocess.run(
        ["/bin/sh", "-c", real],
        cwd=root,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    text = "\n".join(map(plain, done.stdout.split(b"\n")))
    return Output(gate, command, done.returncode, text, False, root, scratch, started)


def record(name, command, *kept, instrumented=True):
    root = Path.cwd()
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        output = run_for_real(command, root, scratch, environment, instrumented=instrumented)
        files = {"log": output.text}
        for path in sorted(scratch.rglob("*")):
            if path.is_file():
                files[f"scratch/{path.relative_to(scratch)}"] = path.read_text()
    files |= {f"project/{path}": Path(path).read_text() for path in kept}
    said = "\n".join(files.values())
    for path in sorted(path.relative_to(root) for path in root.rglob("*") if path.is_file()):
        is_foreign = any(part[0] == "." or part == "node_modules" for part in path.parts)
        if path.name in said and not is_foreign:
            files.setdefault(f"project/{path}", "")
    text = f"command: {command}\nstatus: {output.status}\n"
    for title, body in files.items():
        text += f"-- {title} --\n{body}" + ("\n" if body and body[-1] != "\n" else "")
    neutral = {
        root: "/project",
        scratch: "/scratch",
        sys.prefix: "/venv",
        sys.base_prefix: "/usr",
        Path.home(): "/home/user",
        f'hostname="{socket.gethostname()}"': 'hostname="host"',
    }
    for real, stand_in in neutral.items():
        text = text.replace(str(real), stand_in)
    write_files(FIXTURES, {f"{name}.txt": text})


if __name__ == "__main__":
    is_plain = sys.argv[1] == "--plain"
    record(*sys.argv[1 + is_plain :], instrumented=not is_plain)
