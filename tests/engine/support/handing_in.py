"""Handing files in and grading them, on the small lesson with a task whose answer is a text."""

import json
import shutil

import pytest

from grader.intake import read_submission
from grader.lesson import load_lesson

from .authoring import SMALL
from .downloads import write
from .small import LAYERS, VECTORS

FULL = 11
PROOF = 'def proof():\n    return "qed"\n'
PROOF_STUB = 'def proof():\n    """Prove it."""\n    raise NotImplementedError("argument.proof")\n'
WORK = {"vectors.py": VECTORS, "layers.py": LAYERS, "argument.py": PROOF}
AFFINE = "def affine(x, W, b):\n    return x @ W.T + b\n"
AFFINE_STUB = 'def affine(x, W, b):\n    """Doc."""\n    raise NotImplementedError("layers.affine")\n'
COSINES = "def cosines(x, y):\n    return unit_rows(x) @ unit_rows(y).T\n"
# Every cell of a right notebook, but for `affine`.
OTHER_CELLS = [VECTORS, COSINES, PROOF]

_SOLUTION = '''def proof() -> str:
    """Return the last word of a proof."""
    # BEGIN SOLUTION
    return "qed"
    # END SOLUTION
'''
_TEST = """from grader.kit.api import check, require


@check("argument.proof")
def test_ends_as_a_proof_does(student):
    require(student.run() == "qed", "It does not.")
"""
_MORE = """
[[tasks]]
id = "argument.proof"
points = 1
hints = ["Think."]

[limits]
cpu_seconds = 2
statement_seconds = 0.4
wall_factor = 100
"""


def make_lesson(folder, more=""):
    shutil.copytree(SMALL, folder)
    tests = dict.fromkeys(["tests/public/test_argument.py", "tests/hidden/test_argument.py"], _TEST)
    manifest = (folder / "lesson.toml").read_text() + _MORE + more
    write(folder, {"solutions/argument.py": _SOLUTION, "lesson.toml": manifest} | tests)
    return load_lesson(folder)


class Text(str):
    """The source of a Markdown cell."""


def notebook(*sources):
    code = {"cell_type": "code", "outputs": [], "execution_count": None}
    cells = [
        ({"cell_type": "markdown"} if isinstance(text, Text) else code)
        | {"id": f"c{number}", "metadata": {}, "source": text}
        for number, text in enumerate(sources)
    ]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5})


def in_cells(*cells):
    """A notebook whose own cells come fourth and later, after the right answers to the other tasks."""
    return {"lab.ipynb": notebook(*OTHER_CELLS, *cells)}


def in_layers(affine):
    """A right folder with this code in place of `affine`."""
    return WORK | {"layers.py": LAYERS.replace(AFFINE, affine + "\n")}


def long_but(cases, *quick):
    """Parameters that leave all cases but the `quick` ones to the long run."""
    assert set(quick) <= set(cases)
    return [pytest.param(case, marks=[] if case in quick else [pytest.mark.long]) for case in cases]


def grade_files(grader, folder, files, **options):
    return grader.grade(read_submission(write(folder, files), grader.lesson), **options)
