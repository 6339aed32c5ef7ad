"""A released folder, and a Python like a student's to run it with."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata

from packaging.requirements import Requirement

from grader.release.writing import write_files

# Importing torch takes seconds, so it is imported once and each `python -m` is a fork.
_SERVER = """
import gc, json, os, runpy, sys, traceback
gc.disable()
import pytest, torch
torch.set_num_threads(1)
gc.freeze()
for line in sys.stdin:
    folder, arguments, typed, output = json.loads(line)
    if not (pid := os.fork()):
        os.chdir(folder)
        os.dup2(os.open(typed, os.O_RDONLY), 0)
        os.dup2(os.open(output, os.O_WRONLY), 1)
        os.dup2(1, 2)
        sys.stdin = open(0)
        try:
            sys.argv, sys.path[:0] = arguments, [folder]
            runpy.run_module(arguments[0], run_name="__main__", alter_sys=True)
            status = 0
        except SystemExit as stop:
            status = stop.code
        except BaseException:
            traceback.print_exc()
            status = 99
        sys.stdout.flush()
        os._exit(status)
    print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
"""


def bare_python(root):
    """Make a Python that can import torch, numpy, pytest and what they require, and nothing else."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", root], check=True)
    packages, waiting, seen = next(root.glob("lib/*/site-packages")), ["torch", "numpy", "pytest"], set()
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            found = metadata.distribution(name)
            for top in {file.parts[0] for file in found.files} - {"..", "__pycache__"}:
                if not (packages / top).exists():
                    (packages / top).symlink_to(found.locate_file(top))
            needs = map(Requirement, found.requires or [])
            waiting += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    assert subprocess.run(
        [root / "bin/python", "-c", "import grader"], cwd=root, capture_output=True
    ).returncode
    return root / "bin/python"


class WarmPython:
    def __init__(self, path):
        self.path = path
        self.environment = {"PATH": os.environ["PATH"]}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._server = subprocess.Popen([path, "-I", "-c", _SERVER], env=self.environment, **pipes)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._server.communicate()

    def run(self, folder, arguments, typed):
        with tempfile.NamedTemporaryFile("w") as keys, tempfile.NamedTemporaryFile("r") as output:
            print(typed, end="", file=keys, flush=True)
            request = [str(folder), list(map(str, arguments)), keys.name, output.name]
            print(json.dumps(request), file=self._server.stdin, flush=True)
            return int(self._server.stdout.readline()), output.read()


class Folder:
    def __init__(self, path, files, python, lesson):
        write_files(path, files)
        self.path, self.python, self._solutions = path, python, lesson / "solutions"

    def solve(self):
        for stub in (self.path / "exercises").glob("*.py"):
            if (self._solutions / stub.name).exists():
                shutil.copy(self._solutions / stub.name, stub)
        return self

    def read(self, module):
        return (self.path / f"exercises/{module}.py").read_text()

    def edit(self, module, old, new):
        assert old in (text := self.read(module))
        (self.path / f"exercises/{module}.py").write_text(text.replace(old, new))
        return self

    def answer(self, task_id, *lines):
        return self.edit(
            task_id.partition(".")[0], f'raise NotImplementedError("{task_id}")', "\n    ".join(lines)
        )

    def pytest(self, *arguments, typed="", inside="."):
        """Return the exit status and the screen."""
        return self.python.run(self.path / inside, ["pytest", *arguments], typed)

    def take_work(self, old):
        return self.python.run(self.path, ["tests.take_work", old], "")

    def start(self, *arguments, cwd=None, **options):
        """Start a Python of its own, as a student does."""
        return subprocess.Popen(
            [self.python.path, *arguments],
            cwd=cwd or self.path,
            env=self.python.environment,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, **options},
        )
