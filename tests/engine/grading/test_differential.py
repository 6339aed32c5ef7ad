"""Each habit gets the same verdicts from the student's own Python or kernel as from the grader."""

import ast
import json
import shutil
import sys
import tomllib
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from grader.grading.grader import Grader
from grader.lesson import load_lesson

from ..support.authoring import SMALL
from ..support.downloads import write
from ..support.handing_in import grade_files, notebook
from ..support.small import statuses
from ..support.student_folder import WarmPython

pytestmark = pytest.mark.long
HABITS = {
    habit["id"]: habit
    for habit in tomllib.loads(Path(__file__).with_name("habits.toml").read_text())["habits"]
}
ALL_PASS = dict.fromkeys(["row_lengths", "unit_rows", "affine", "cosines"], "passed")

# Judges the tasks with no part of the kit, against torch's own functions.
JUDGE = """
def _judge(tasks):
    import json, torch
    from torch.nn.functional import linear, normalize
    x, y, b = torch.randn(3, 4), torch.randn(2, 4), torch.randn(2)
    cases = {
        "row_lengths": ([x], x.norm(dim=1)),
        "unit_rows": ([x], normalize(x)),
        "affine": ([x, y, b], linear(x, y, b)),
        "cosines": ([x, y], normalize(x) @ normalize(y).T),
    }
    verdicts = {}
    for name, (arguments, expected) in cases.items():
        try:
            torch.testing.assert_close(tasks[name](*arguments), expected)
            verdicts[name] = "passed"
        except Exception:
            verdicts[name] = "failed"
    with open({path!r}, "w") as file:
        json.dump(verdicts, file)
"""


def handed_in(habit):
    files = habit.get("files", {})
    if "cells" in habit:
        return files | {"lab.ipynb": notebook(*habit["cells"])}
    return {f"exercises/{name}": text for name, text in ({"__init__.py": ""} | files).items()}


def own_verdicts(habit, folder, python):
    path = write(folder, handed_in(habit)) / "verdicts.json"
    judge = JUDGE.replace("{path!r}", repr(str(path)))
    if "cells" in habit:
        cells = nbformat.reads(notebook(*habit["cells"], judge + "_judge(globals())"), 4)
        NotebookClient(
            cells, timeout=600, allow_errors=True, resources={"metadata": {"path": folder}}
        ).execute()
    else:
        call = "from exercises import layers, vectors\n_judge(vars(layers) | vars(vectors))"
        status, screen = python.run(write(folder, {"judge.py": judge + call}), ["judge"], "")
        assert status == 0, screen
    return json.loads(path.read_text())


def make_lesson(folder):
    """The habits use torch's norm, so the rule that a length must be written out is lifted."""
    shutil.copytree(SMALL, folder)
    for path in folder.glob("tests/*/test_vectors.py"):
        tree = ast.parse(path.read_text())
        tree.body = [node for node in tree.body if ".avoids(" not in ast.unparse(node)]
        path.write_text(ast.unparse(tree))
    return load_lesson(folder)


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    with Grader(make_lesson(tmp_path_factory.mktemp("small") / "lesson")) as opened:
        yield opened


@pytest.fixture(scope="module")
def python():
    with WarmPython(sys.executable) as warm:
        yield warm


@pytest.mark.parametrize("name", HABITS)
def test_both_ways_pass_a_right_answer(grader, python, tmp_path, name):
    result = grade_files(grader, tmp_path / "s1", handed_in(HABITS[name]), explain=False)
    assert own_verdicts(HABITS[name], tmp_path / "own", python) == statuses(result) == ALL_PASS
    assert result.attention == []


@pytest.mark.parametrize("name", ["sys-path-sibling", "nb-time-cell-magic"])
def test_both_ways_fail_a_wrong_twin(grader, python, tmp_path, name):
    twin = json.loads(json.dumps(HABITS[name]).replace(" + b", " - b"))
    result = grade_files(grader, tmp_path / "s1", handed_in(twin), explain=False)
    assert own_verdicts(twin, tmp_path / "own", python) == statuses(result) == ALL_PASS | {"affine": "failed"}
