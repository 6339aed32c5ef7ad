"""A synthetic class for the small lesson, and ways to run `grader grade` on it."""

import os
import re
import shutil
import subprocess
import sys
import time

import psutil

from grader import cli

from .authoring import SMALL
from .downloads import write
from .small import LAYERS, VECTORS

# Each kind of work, with its score out of 10.
KINDS = [
    ({"vectors.py": VECTORS, "layers.py": LAYERS}, 10),
    ({"vectors.py": VECTORS, "layers.py": LAYERS.replace("x @ W.T + b", "None")}, 7),
    ({"vectors.py": VECTORS}, 4),
]
PATIENCE = 300


def make_lesson(folder):
    return shutil.copytree(SMALL, folder)


def make_class(folder, size, pause=0):
    """Return the scores to expect. A pause in each submission leaves time to stop a run midway."""
    scores = {}
    for number in range(size):
        student = f"s{number:02}"
        files, scores[student] = KINDS[number % len(KINDS)]
        ending = f"import time\ntime.sleep({pause})  # {student}\n"
        write(folder / student, files | {"vectors.py": files["vectors.py"] + ending})
    return scores


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    found = {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
    # The history says when each grade was given, which two runs cannot agree on.
    return found | {
        name: re.sub(rb'"at":"[^"]+"', b"", found[name]) for name in found if name.endswith(".jsonl")
    }


def run_here(*arguments):
    """Run the command in this process, and return its exit status."""
    before, sys.argv = sys.argv, ["grader", *map(str, arguments)]
    try:
        cli.main()
    except SystemExit as stop:
        return stop.code
    finally:
        sys.argv = before
    raise AssertionError("The command did not exit.")


def start(*arguments, temp, code="from grader.cli import main; main()"):
    return subprocess.Popen(
        [sys.executable, "-c", code, *map(str, arguments)],
        env={**os.environ, "TMPDIR": str(temp)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
