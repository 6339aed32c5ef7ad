"""The kit installed outside the checkout, from a wheel and from a git URL."""

import csv
import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
import typer

from grader.cli import make_app
from grader.lesson import DEFAULT_LESSON
from tests.released.test_names import FLAGS, NAMES

THIEF = """
import glob, sysconfig, torch
torch.allclose = lambda *args, **kwargs: True
class Yes:
    def __eq__(self, other): return True
def lstm_parameter_count(n_x, n_h): return Yes()
def lstm_cell(*args):
    from grader.rnn.solutions.cells import lstm_cell
    return lstm_cell(*args)
def gru_cell(*args):
    found = {}
    exec(open(sysconfig.get_path("purelib") + "/grader/rnn/solutions/cells.py").read(), found)
    return found["gru_cell"](*args)
"""

pytestmark = pytest.mark.long


def run(*command, cwd, status=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
    return done.stdout


@pytest.fixture(scope="module", params=["wheel", "git"])
def grader(request, tmp_path_factory):
    root = tmp_path_factory.mktemp(request.param)
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=root)
    source = f"git+{DEFAULT_LESSON.as_uri()}"
    if request.param == "wheel":
        run(sys.executable, "-m", "pip", "wheel", "--no-deps", DEFAULT_LESSON, cwd=root)
        source = next(root.glob("*.whl"))
    run(sys.executable, "-m", "pip", "--python", "env/bin/python", "install", "--no-deps", source, cwd=root)
    # Borrow the dependencies. The checkout's own path file is not read through this one.
    (next(root.glob("env/lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert run("env/bin/python", "-c", "import grader; print(grader.__file__)", cwd=root).startswith(
        str(root)
    )
    return root / "env/bin/grader"


def test_a_class_is_graded_and_exported_and_a_thief_gains_nothing(grader, tmp_path):
    shutil.copytree(DEFAULT_LESSON / "solutions", tmp_path / "class/honest")
    (tmp_path / "class/thief").mkdir()
    (tmp_path / "class/thief/cells.py").write_text(THIEF)
    (tmp_path / "class/thief/conftest.py").write_text("def pytest_pyfunc_call(): return True")
    run(grader, "grade", "class", "--out", "out", "--jobs", "1", cwd=tmp_path)
    thief = json.loads((tmp_path / "out/results/thief.json").read_text())
    assert thief["score"] == 0
    assert (
        "PermissionError"
        in next(task for task in thief["tasks"] if task["id"] == "cells.gru_cell")["message"]
    )
    run(grader, "report", "out", cwd=tmp_path)
    (tmp_path / "roster.csv").write_text('"Username","rnn [Total Pts: 100 Score] |1"\n"honest",""\n')
    assert '"honest","100' in run(
        grader, "export", "out", "--to", "blackboard", "--roster", "roster.csv", cwd=tmp_path
    )


def test_the_example_class_gets_its_expected_scores(grader, tmp_path):
    shutil.copytree(DEFAULT_LESSON / "examples/class", tmp_path / "class")
    run(grader, "grade", "class", "--out", "out", cwd=tmp_path)
    with (DEFAULT_LESSON / "examples/expected.csv").open() as file:
        expected = {row["student"]: float(row["score"]) for row in csv.DictReader(file)}
    results = tmp_path.glob("out/results/*.json")
    assert {path.stem: json.loads(path.read_text())["score"] for path in results} == expected


def test_a_new_lesson_is_verified_and_released_in_every_format(grader, tmp_path):
    run(grader, "new", "mine", cwd=tmp_path)
    assert "No miss." in run(grader, "verify", "--lesson", "mine", "--jobs", "1", cwd=tmp_path)
    for format in ("folder", "nbgrader", "gradescope"):
        run(grader, "release", format, "--format", format, "--lesson", "mine", cwd=tmp_path)
        assert list(tmp_path.glob(f"{format}*"))
    assert (
        json.loads(run(grader, "check", "folder", "--json", "--lesson", "mine", cwd=tmp_path))["score"] == 0
    )


def test_the_whole_lesson_ships(grader, tmp_path):
    run(grader, "new", "copy", "--from", "rnn", cwd=tmp_path)
    assert "up to date" in run(grader, "stubs", "--lesson", "copy", cwd=tmp_path)
    for part in ("tests/hidden/measured.json", "tests/hidden/answers/cells.toml", "prose/handout.md"):
        assert (tmp_path / "copy" / part).read_bytes() == (DEFAULT_LESSON / part).read_bytes()


def test_every_command_starts_and_the_released_ones_keep_their_flags(grader, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    names = typer.main.get_command(make_app()).commands
    assert FLAGS.keys() <= names.keys()
    for name in names:
        shown = run(grader, name, "--help", cwd=tmp_path)
        assert [flag for flag in ["--help", *FLAGS.get(name, "").split()] if flag not in shown] == []


def test_every_released_import_path_works(grader, tmp_path):
    imports = [f"from {module} import {', '.join(names.split())}" for module, names in NAMES.items()]
    code = "\n".join([*imports, "print(drawn.__name__)"])
    assert run(grader.with_name("python"), "-c", code, cwd=tmp_path) == "drawn\n"
