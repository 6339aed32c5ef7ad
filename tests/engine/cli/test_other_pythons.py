"""The kit on conda-forge's Python and torch, and at the lowest versions that it declares.

These tests download packages, and need micromamba.
"""

import json
import re
import shutil
import subprocess
import tomllib

import pytest

from grader.lesson import DEFAULT_LESSON

pytestmark = [pytest.mark.long, pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")]
PROJECT = tomllib.loads((DEFAULT_LESSON / "pyproject.toml").read_text())["project"]
FLOORS = dict(re.match(r"([\w-]+)(?:>=([\d.]+))?", line).groups() for line in PROJECT["dependencies"])


def run(*command):
    done = subprocess.run(list(map(str, command)), cwd=DEFAULT_LESSON, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@pytest.fixture(params=["newest", "lowest"])
def grader(request, tmp_path):
    is_lowest, python = request.param == "lowest", tmp_path / "env/bin/python"
    torch = f"pytorch={FLOORS['torch'] + '.*' if is_lowest else '*'}=cpu_generic*"
    run(
        "micromamba", "create", "-y", "-p", tmp_path / "env", "-c", "conda-forge", "python=3.11", "pip", torch
    )
    pins = [f"{name}=={floor}" for name, floor in FLOORS.items() if is_lowest and floor and name != "torch"]
    run(python, "-m", "pip", "install", DEFAULT_LESSON, *pins)
    return python.with_name("grader")


def test_the_reference_earns_full_marks_confined_and_the_commands_work(grader, tmp_path):
    result = json.loads(run(grader, "check", "solutions", "--json"))
    assert (result["score"], result["confinement"]) == (100, "landlock+seccomp")
    run(grader, "grade", "examples/class", "--out", tmp_path / "out", "--feedback", "diagnosis")
    run(grader, "release", tmp_path / "handout")
    for command in ([], ["grade"], ["export"]):
        assert "Usage" in run(grader, *command, "--help")
