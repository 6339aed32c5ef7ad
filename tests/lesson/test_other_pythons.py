"""The students' folder on the oldest and the newest Python that the handout allows, from conda-forge."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from grader.grading.suite import Suite
from grader.lesson import DEFAULT_LESSON, load_lesson
from grader.release.folder import folder_files
from tests.engine.support.student_folder import Folder, WarmPython

pytestmark = [pytest.mark.long, pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")]
# Intel Macs stop at torch 2.2, which conda-forge lacks for Linux, so the first has the release before it.
PACKAGES = {
    "py310": ["python=3.10", "pytorch=2.1.2=cpu_generic*", "numpy<2"],
    "py314": ["python=3.14", "pytorch=*=cpu_generic*", "numpy"],
}


@pytest.fixture(scope="module")
def files():
    return folder_files(Suite(load_lesson()))


@pytest.fixture(scope="module", params=PACKAGES)
def python(request, tmp_path_factory):
    """GRADER_TEST_PYTHONS names a folder in which to keep the environments between runs."""
    root = Path(os.environ.get("GRADER_TEST_PYTHONS") or tmp_path_factory.mktemp("pythons")) / request.param
    if not root.exists():
        create = ["micromamba", "create", "-y", "-p", root, "-c", "conda-forge", "pytest"]
        subprocess.run([*create, *PACKAGES[request.param]], check=True)
    with WarmPython(root / "bin/python") as python:
        yield python


@pytest.fixture
def folder(files, python, tmp_path):
    return Folder(tmp_path, files, python, DEFAULT_LESSON)


def test_the_solutions_pass_from_the_zip(folder):
    status, screen = folder.solve().pytest("--hand-in")
    assert status == 0 and "Tasks: 38 passed, 4 answered\n" in screen, screen


def test_a_mistake_is_named_and_can_be_debugged(folder):
    folder.solve().edit("cells", "cat([h, x])", "cat([x, h])")
    for option in ("--pdb", "--trace"):
        screen = folder.pytest("--task", "lstm_cell", option, typed="p 'size', len(x)\nq\n")[1]
        assert "x is joined before h" in screen and "('size', 1)" in screen, screen
        assert screen.count("(Pdb)") == 2


def test_a_ready_made_layer_is_refused(folder):
    folder.solve().edit(
        "cells", '"""\n    # BEGIN SOLUTION\n', '"""\n    nn.LSTMCell(1, 1)(torch.ones(1, 1))\n'
    )
    screen = folder.pytest("--task", "lstm_cell")[1]
    assert "This task is there to be written out" in screen, screen
