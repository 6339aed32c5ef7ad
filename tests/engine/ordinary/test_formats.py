"""A lesson of ordinary tests on Gradescope, and as one of the kit's own notebooks."""

import json
import re

import pytest

from grader.cli.authoring import new
from grader.cli.release import Format, release

from ..platforms.test_gradescope import run, unpack
from ..support.authoring import Draft
from ..support.nbgrader_course import cell_of, command, environment, exported, nbgrader, read
from .conftest import written

pytestmark = pytest.mark.long
LENGTHS = "def row_lengths(x):\n    return (x * x).sum(1) ** 0.5\n"
# It fails only the test of a row of zeros, which has one share in five.
UNIT_ROWS = "def unit_rows(x):\n    return x / row_lengths(x)[:, None]\n"


@pytest.fixture
def draft(tmp_path):
    new(tmp_path / "demo")
    return Draft(tmp_path / "demo", source=None)


def test_gradescope_grades_it_and_installs_what_it_imports(draft, tmp_path):
    draft.append("tests/hidden/test_vectors.py", "\nimport playwright\n")
    release(tmp_path / "out", Format.gradescope, lesson=draft.root)
    root = unpack(tmp_path / "out/autograder.zip", tmp_path / "root")
    assert re.search(r"^playwright==", (root / "source/requirements.txt").read_text(), re.MULTILINE)
    results, _ = run(root, {"vectors.py": LENGTHS + UNIT_ROWS})
    assert [test["score"] for test in results["tests"]] == [4, 4.8]


def test_nbgrader_validates_and_grades_it(draft, tmp_path):
    with environment(tmp_path):
        release(course := tmp_path / "course", Format.nbgrader, lesson=draft.root)
        nbgrader(course, "generate_assignment", "demo")
        notebook = read(course / "release/demo/demo.ipynb")
        cell_of(notebook, "vectors-row_lengths-answer").source = LENGTHS
        cell_of(notebook, "vectors-unit_rows-answer").source = UNIT_ROWS
        home = written(course / "submitted/ada/demo", {"demo.ipynb": json.dumps(notebook)})
        said = command(home, "nbgrader", "validate", "demo.ipynb", "--Execute.timeout=300")
        assert "1 CELL" in said and "should have raised ValueError" in " ".join(said.split())
        nbgrader(course, "autograde", "demo")
        assert exported(course)["ada"]["score"] == "8.8"
